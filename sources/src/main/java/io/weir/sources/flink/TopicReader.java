package io.weir.sources.flink;

import static java.util.Objects.requireNonNull;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.error.FatalLakeException;
import io.weir.lake.run.NodeAddress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.jspecify.annotations.Nullable;

/** Owns the topics that it is given, offers them at this JVM's front door, and emits their logs in turn. */
final class TopicReader implements SourceReader<TopicBatch, TopicSplit> {
    private final SourceSettings settings;
    private final SourceReaderContext context;
    private final ReadyTopics ready = new ReadyTopics();
    private final Set<String> newTopics = ConcurrentHashMap.newKeySet();
    private final Consumer<String> requestOwner = this::requestOwner;
    private SharedResource.@Nullable Lease<ReaderHost> host;
    private @Nullable OwnedTopics topics;

    TopicReader(SourceSettings settings, SourceReaderContext context) {
        this.settings = settings;
        this.context = context;
    }

    @Override
    public void start() {}

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof TopicEnumerator.Joined && host == null) {
            try (SharedResource.Lease<Lake> lake = settings.lake().acquire()) {
                lake.value().runs().confirm(settings.run());
                host = settings.host().acquire();
                NodeAddress address = host.value().advertise(context.getLocalHostName());
                OwnerRegistry directory = host.value().directory();
                topics = new OwnedTopics(lake.value(), address, directory, settings, ready::add);
                directory.attach(requestOwner);
                if (context.getIndexOfSubtask() == 0) {
                    topics.becomeEntrance();
                }
            } catch (FatalLakeException e) {
                throw new SuppressRestartsException(e);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Override
    public void addSplits(List<TopicSplit> splits) {
        splits.forEach(requireNonNull(topics)::claim);
    }

    private void requestOwner(String topic) {
        newTopics.add(topic);
        ready.add(topic);
    }

    @Override
    public InputStatus pollNext(ReaderOutput<TopicBatch> output) throws IOException {
        String topic = ready.poll();
        if (topic == null) {
            return InputStatus.NOTHING_AVAILABLE;
        }
        if (newTopics.remove(topic)) {
            context.sendSourceEventToCoordinator(new TopicEnumerator.NewTopic(topic));
        }
        List<TopicBatch> entry;
        try {
            entry = requireNonNull(topics).poll(topic);
        } catch (FatalLakeException e) {
            throw new SuppressRestartsException(e);
        }
        // All in one call, so that a checkpoint barrier falls between entries and never inside one.
        for (TopicBatch batch : entry) {
            output.collect(batch);
        }
        if (!entry.isEmpty()) {
            ready.add(topic);
        }
        return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return ready.whenAny();
    }

    @Override
    public List<TopicSplit> snapshotState(long checkpoint) {
        return List.of();
    }

    @Override
    public void notifyCheckpointComplete(long checkpoint) {
        if (topics != null) {
            topics.checkpointed();
        }
    }

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() throws InterruptedException {
        if (host != null) {
            try (SharedResource.Lease<ReaderHost> lease = host) {
                lease.value().directory().detach(requestOwner);
                if (topics != null) {
                    topics.close();
                }
            }
        }
    }
}

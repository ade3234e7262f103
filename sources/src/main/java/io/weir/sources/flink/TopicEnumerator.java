package io.weir.sources.flink;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.FatalLakeException;
import io.weir.lake.error.LakeGoneException;
import io.weir.lake.error.OperatorLog;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins the job to the lake, spreads the topics over the readers, and ends the job when a later one has started. */
final class TopicEnumerator implements SplitEnumerator<TopicSplit, WeirSource.NoState> {
    private static final Logger LOG = LoggerFactory.getLogger(TopicEnumerator.class);
    private static final long CHECK_INTERVAL_MILLIS = 2000;

    private final SourceSettings settings;
    private final SplitEnumeratorContext<TopicSplit> context;
    private final SharedResource.Lease<Lake> lake;
    private final AtomicLong joinedAs;
    private final Map<String, Integer> readerOfTopic = new TreeMap<>();

    /** 0 until the job has joined the lake. */
    private volatile long run;

    TopicEnumerator(SourceSettings settings, SplitEnumeratorContext<TopicSplit> context, AtomicLong joinedAs)
            throws IOException {
        this.settings = settings;
        this.context = context;
        this.joinedAs = joinedAs;
        this.lake = settings.lake().acquire();
        if (joinedAs.get() != 0) {
            lake.value().runs().pin(joinedAs.get(), settings.run());
        }
    }

    @Override
    public void start() {
        context.callAsync(this::joinOrCheck, this::handle, 0, CHECK_INTERVAL_MILLIS);
    }

    private Optional<Start> joinOrCheck() throws IOException {
        if (run != 0) {
            lake.value().runs().check(run);
            return Optional.empty();
        }
        lake.value().store().prepareForJob();
        if (lake.value().runs().numberOf(settings.run()) == 0) {
            settings.declarations().check(lake.value());
        }
        long number = lake.value().runs().join(settings.run());
        joinedAs.set(number);
        settings.declarations().store(lake.value());
        return Optional.of(new Start(number, lake.value().topics().names()));
    }

    private void handle(Optional<Start> result, @Nullable Throwable failure) {
        if (failure instanceof FatalLakeException || failure instanceof CorruptLakeException) {
            throw new SuppressRestartsException(failure);
        }
        if (failure instanceof RuntimeException bug) {
            throw bug;
        }
        if (failure != null && run == 0) {
            OperatorLog.warn("cannot open the lake: " + FailureText.of(failure) + "; will keep trying");
        } else if (failure instanceof LakeGoneException) {
            OperatorLog.warn(FailureText.of(failure));
        } else if (failure != null) {
            // Nothing rests on this check: a later job's claims fence this one whether or not it is made.
            LOG.warn("Cannot look for a later job", failure);
        } else if (run == 0) {
            Start start = result.orElseThrow();
            run = start.run();
            start.topics().forEach(this::place);
            context.registeredReaders().keySet().forEach(this::addReader);
        }
    }

    @Override
    public void addReader(int reader) {
        if (run != 0) {
            context.sendEventToSourceReader(reader, new Joined());
            readerOfTopic.forEach((topic, owner) -> {
                if (owner == reader) {
                    context.assignSplit(new TopicSplit(topic, run), reader);
                }
            });
        }
    }

    @Override
    public void handleSourceEvent(int sender, SourceEvent event) {
        if (run != 0 && event instanceof NewTopic request) {
            // A known topic may have been removed and made again. A reader passes over one that it has.
            int reader =
                    Objects.requireNonNullElseGet(readerOfTopic.get(request.topic()), () -> place(request.topic()));
            if (context.registeredReaders().containsKey(reader)) {
                context.assignSplit(new TopicSplit(request.topic(), run), reader);
            }
        }
    }

    private int place(String topic) {
        int reader = readerOfTopic.size() % context.currentParallelism();
        readerOfTopic.put(topic, reader);
        return reader;
    }

    @Override
    public void addSplitsBack(List<TopicSplit> splits, int reader) {
        // A reader is given all of its topics again when it comes back.
    }

    @Override
    public void handleSplitRequest(int reader, @Nullable String hostname) {
        // Readers do not ask.
    }

    @Override
    public WeirSource.NoState snapshotState(long checkpoint) {
        return new WeirSource.NoState();
    }

    @Override
    public void close() {
        lake.close();
    }

    /** To each reader: the job's record is in the lake. */
    record Joined() implements SourceEvent {}

    /** From a reader: this topic has a definition, and may have no owner. */
    record NewTopic(String topic) implements SourceEvent {}

    private record Start(long run, List<String> topics) {}
}

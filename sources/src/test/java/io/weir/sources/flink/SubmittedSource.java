package io.weir.sources.flink;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.run.Runs;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A source as it is submitted to a lake in memory. It stands in for the server, and notes what it is told. */
final class SubmittedSource implements ReaderHost, OwnerRegistry {
    static final NodeAddress ADDRESS = new NodeAddress("id", "127.0.0.1", 1);

    final Runs.Run run = new Runs.Run("this", Instant.EPOCH, 0);
    final AtomicInteger leases = new AtomicInteger();
    final BlockingQueue<TopicOwner> owned = new LinkedBlockingQueue<>();
    final List<String> released = new CopyOnWriteArrayList<>();
    final List<Consumer<String>> readers = new CopyOnWriteArrayList<>();
    final Lake lake = new Lake(new MemoryStore(true));

    volatile NodeAddress door = ADDRESS;

    WeirSource source(SourceSettings.Declarations declarations) {
        return new WeirSource(new SourceSettings(
                run, () -> lease(lake), () -> lease(this), declarations, Limits.DEFAULTS, Duration.ofHours(1)));
    }

    private <T> SharedResource.Lease<T> lease(T value) {
        leases.incrementAndGet();
        return new SharedResource.Lease<>(value, leases::decrementAndGet);
    }

    void define(String... topics) throws IOException {
        for (String topic : topics) {
            lake.topics().define(topic, stored -> TopicDefinition.defaults(topic));
        }
    }

    long startLaterRun() throws IOException {
        return lake.runs().join(lake.runs().next("later", Instant.EPOCH));
    }

    @Override
    public OwnerRegistry directory() {
        return this;
    }

    @Override
    public NodeAddress advertise(String machine) {
        return door;
    }

    @Override
    public void attach(Consumer<String> requestOwner) {
        readers.add(requestOwner);
    }

    @Override
    public void detach(Consumer<String> requestOwner) {
        readers.remove(requestOwner);
    }

    @Override
    public void starting(String topic, @Nullable Exception failure) {}

    @Override
    public void owned(TopicOwner owner) {
        owned.add(owner);
    }

    @Override
    public void released(String topic) {
        released.add(topic);
    }
}

package io.weir.sources.publish;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.inprocess.InProcessChannelBuilder;
import io.grpc.inprocess.InProcessServerBuilder;
import io.weir.api.v1.Message;
import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.message.Frames;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.OwnerLookup;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Store;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sources.registry.Registries;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The topic "t" with its real owner and services. All runs on the test's thread, so an answer is there or not due. */
final class PublishedTopic implements AutoCloseable {
    private static final int HEAP_BYTES = 64 << 20;

    private static final Scheduler AT_ONCE_OR_LATER = new Scheduler() {
        @Override
        public void execute(Runnable task) {
            task.run();
        }

        @Override
        public void schedule(Duration delay, Runnable task) {
            Scheduler.threads("test-lookup").schedule(delay, task);
        }
    };

    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private final Lake lake = new Lake(new FillableStore(), new MemoryBudget(HEAP_BYTES));
    private final TopicOwner owner;
    private final Server server;
    private final ManagedChannel channel;
    private boolean paused;
    private boolean diskFull;

    PublishedTopic(TopicDefinition definition, Limits limits) throws IOException {
        owner = TopicOwner.claim(
                new OwnerContext(
                        lake,
                        1,
                        new NodeAddress("", "", 0),
                        limits,
                        Duration.ofHours(1),
                        InstantSource.system(),
                        new PausableScheduler(),
                        topic -> {}),
                lake.topics().define("t", stored -> definition));
        OwnerLookup owners = topic -> topic.equals("t")
                ? CompletableFuture.completedFuture(owner)
                : CompletableFuture.failedFuture(
                        new RefusedException(RefusedException.Reason.NOT_FOUND, "no " + topic));
        String name = InProcessServerBuilder.generateName();
        server = InProcessServerBuilder.forName(name)
                .directExecutor()
                .addServices(new PublishContext(
                                lake,
                                owners,
                                limits,
                                Runnable::run,
                                AT_ONCE_OR_LATER,
                                new Registries(lake.store(), null))
                        .services(null, null)
                        .atOwner())
                .build()
                .start();
        channel = InProcessChannelBuilder.forName(name).directExecutor().build();
    }

    static TopicDefinition json(int partitions, @Nullable String keyPath) {
        return definition(partitions, TopicDefinition.PayloadFormat.JSON, keyPath);
    }

    static TopicDefinition bytes() {
        return definition(1, TopicDefinition.PayloadFormat.BYTES, null);
    }

    private static TopicDefinition definition(
            int partitions, TopicDefinition.PayloadFormat format, @Nullable String keyPath) {
        return new TopicDefinition(
                "t", 0, partitions, format, keyPath, true, false, JsonNodeFactory.instance.objectNode());
    }

    static Limits limits(int messageBytes, int requestBytes, int requestMessages) {
        return new Limits(messageBytes, requestBytes, requestMessages, 256, 1, 1L << 30, 100, 1L << 30);
    }

    Lake lake() {
        return lake;
    }

    TopicOwner owner() {
        return owner;
    }

    Channel channel() {
        return channel;
    }

    /** No write to the log returns until {@link #resume}. */
    void pause() {
        paused = true;
    }

    /** Each write to the log fails until {@link #resume}. */
    void fillDisk() {
        diskFull = true;
    }

    void resume() {
        paused = false;
        diskFull = false;
        while (!waiting.isEmpty()) {
            waiting.remove().run();
        }
    }

    boolean holdsMemory() {
        MemoryBudget memory = lake.memory();
        return Stream.of(memory.uploads(), memory.requests(1), memory.requests(1 << 20), memory.large())
                .anyMatch(pool -> pool.usedBytes() > 0);
    }

    /** What became durable since the last call. */
    List<TopicBatch> takeBatches() throws IOException {
        List<TopicBatch> batches = new ArrayList<>();
        for (List<TopicBatch> entry = owner.poll(); !entry.isEmpty(); entry = owner.poll()) {
            batches.addAll(entry);
        }
        return batches;
    }

    List<Message> takeMessages() throws IOException {
        List<Message> messages = new ArrayList<>();
        for (TopicBatch batch : takeBatches()) {
            for (Frames frames = batch.batch().frames(); frames.next(); ) {
                Message.Builder message = Message.newBuilder()
                        .setPayload(ByteString.copyFrom(frames.copyPayload()))
                        .putAllHeaders(frames.copyHeaders());
                if (frames.keyLength() >= 0) {
                    message.setKey(ByteString.copyFrom(frames.copyKey()));
                }
                messages.add(message.build());
            }
        }
        return messages;
    }

    List<String> takePayloads() throws IOException {
        return takeMessages().stream()
                .map(message -> message.getPayload().toStringUtf8())
                .toList();
    }

    @Override
    public void close() {
        channel.shutdownNow();
        server.shutdownNow();
        owner.close();
    }

    private final class PausableScheduler implements Scheduler {
        @Override
        public void execute(Runnable task) {
            if (paused) {
                waiting.add(task);
            } else {
                task.run();
            }
        }

        @Override
        public void schedule(Duration delay, Runnable task) {
            waiting.add(task);
        }
    }

    private final class FillableStore extends MemoryStore {
        FillableStore() {
            super(true);
        }

        @Override
        public Store.Appender appender(String path) {
            return new Store.Appender() {
                @Override
                public void append(byte[] bytes) throws IOException {
                    if (diskFull) {
                        throw new IOException("No space left on device");
                    }
                    appendUnsynced(path, bytes);
                }

                @Override
                public void close() {}
            };
        }
    }
}

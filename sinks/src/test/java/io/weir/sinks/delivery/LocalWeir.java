package io.weir.sinks.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.grpc.util.MutableHandlerRegistry;
import io.weir.api.v1.Edge;
import io.weir.api.v1.OpenSubscribe;
import io.weir.api.v1.PublishAck;
import io.weir.api.v1.PublishOpened;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.PublishResponse;
import io.weir.api.v1.PublisherServiceGrpc;
import io.weir.api.v1.Start;
import io.weir.lake.Lake;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Delivery on a loopback port, over a lake in a folder. */
final class LocalWeir implements AutoCloseable {
    private final Lake lake;
    private final long run;
    private final Map<String, LocalTopic> topics = new ConcurrentHashMap<>();
    private final Server server;
    private final ManagedChannel channel;
    private final DeliveryResources resources;
    private final DeliveryService deliveries;
    private final ReadWriteLock storeCalls = new ReentrantReadWriteLock();
    private boolean closed;

    /** While set, publishing through the channel fails with this. */
    volatile Status publishFailure = Status.OK;

    /** Subscribers wait for this, as for a topic that is starting. */
    volatile CompletableFuture<?> ownersStarted = CompletableFuture.completedFuture(true);

    final AtomicInteger refusedPublishes = new AtomicInteger();

    LocalWeir(Path folder) throws IOException {
        this(folder, DeliveryLimits.forHeap(1L << 30));
    }

    LocalWeir(Path folder, DeliveryLimits bounds) throws IOException {
        MutableHandlerRegistry services = new MutableHandlerRegistry();
        lake = new Lake(untilClosed(new FolderStore(folder)));
        run = lake.runs().join(lake.runs().next(UUID.randomUUID().toString(), Instant.now()));
        server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
                .fallbackHandlerRegistry(services)
                .build()
                .start();
        channel = Grpc.newChannelBuilderForAddress("127.0.0.1", server.getPort(), InsecureChannelCredentials.create())
                .maxInboundMessageSize(16 << 20)
                .build();
        resources = new DeliveryResources(lake, channel, bounds);
        deliveries = new DeliveryService(this::owner, resources);
        services.addService(deliveries.service((anyTopic, anyGroup, offsets) -> Optional.empty()));
        services.addService(new Door());
    }

    /** Closing does not wait for background work, whose last write would race with the folder's removal. */
    private Store untilClosed(Store store) {
        InvocationHandler handler = (proxy, method, arguments) -> {
            storeCalls.readLock().lock();
            try {
                if (closed) {
                    throw new IOException("the test has ended");
                }
                return method.invoke(store, arguments);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            } finally {
                storeCalls.readLock().unlock();
            }
        };
        return (Store) Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Store.class}, handler);
    }

    private CompletableFuture<TopicOwner> owner(String topic) {
        LocalTopic known = topics.get(topic);
        return known == null
                ? CompletableFuture.failedFuture(
                        new RefusedException(RefusedException.Reason.NOT_FOUND, "there is no topic " + topic))
                : ownersStarted.thenApply(started -> known.owner());
    }

    /** Starts a topic, or gives it a new owner. */
    LocalTopic start(String name, int partitions) throws IOException {
        return start(TopicDefinition.defaults(name).withPartitions(partitions));
    }

    LocalTopic start(TopicDefinition definition) throws IOException {
        LocalTopic old = topics.get(definition.name());
        if (old != null) {
            old.close();
        }
        LocalTopic topic = new LocalTopic(lake, definition, run, deliveries::accept);
        topics.put(definition.name(), topic);
        return topic;
    }

    Lake lake() {
        return lake;
    }

    ManagedChannel channel() {
        return channel;
    }

    String address() {
        return "127.0.0.1:" + server.getPort();
    }

    long heldBytes() {
        return resources.heldBytes();
    }

    RawSubscriber subscribe(OpenSubscribe.Builder open) {
        return new RawSubscriber(channel, open.build());
    }

    static OpenSubscribe.Builder fromEarliest(String topic, String group) {
        return OpenSubscribe.newBuilder()
                .setTopic(topic)
                .setGroup(group)
                .setStart(Start.newBuilder().setEdge(Edge.EDGE_EARLIEST));
    }

    static void await(Callable<Boolean> condition) throws Exception {
        Instant deadline = Instant.now().plusSeconds(60);
        while (!condition.call()) {
            assertThat(Instant.now()).as("the time, with the condition not met").isBefore(deadline);
            Thread.sleep(5);
        }
    }

    @Override
    public void close() throws IOException {
        deliveries.close();
        channel.shutdownNow();
        server.shutdownNow();
        for (LocalTopic topic : topics.values()) {
            topic.close();
        }
        storeCalls.writeLock().lock();
        try {
            closed = true;
        } finally {
            storeCalls.writeLock().unlock();
        }
    }

    /** Enough of the front door, which lives in another module, to store dead letters in partition 0. */
    private final class Door extends PublisherServiceGrpc.PublisherServiceImplBase {
        @Override
        public StreamObserver<PublishRequest> publish(StreamObserver<PublishResponse> responses) {
            return new StreamObserver<>() {
                private TopicOwner owner;
                private boolean failed;

                @Override
                public void onNext(PublishRequest request) {
                    try {
                        if (!publishFailure.isOk()) {
                            refusedPublishes.incrementAndGet();
                            throw publishFailure.asRuntimeException();
                        }
                        if (request.hasOpen()) {
                            owner = owner(request.getOpen().getTopic()).get();
                            responses.onNext(PublishResponse.newBuilder()
                                    .setOpened(PublishOpened.newBuilder()
                                            .setJson(true)
                                            .setMaxMessageBytes(2000))
                                    .build());
                            return;
                        }
                        BatchBuilder batch = new BatchBuilder(0, 1024);
                        request.getBatch()
                                .getMessagesList()
                                .forEach(message -> batch.add(
                                        message.getKey().toByteArray(),
                                        message.getHeadersMap(),
                                        message.getPayload().toByteArray()));
                        owner.append(List.of(batch), null).get();
                        responses.onNext(PublishResponse.newBuilder()
                                .setAck(PublishAck.getDefaultInstance())
                                .build());
                    } catch (Exception e) {
                        failed = true;
                        responses.onError(FutureChains.status(e).asRuntimeException());
                    }
                }

                @Override
                public void onError(Throwable failure) {}

                @Override
                public void onCompleted() {
                    if (!failed) {
                        responses.onCompleted();
                    }
                }
            };
        }
    }
}

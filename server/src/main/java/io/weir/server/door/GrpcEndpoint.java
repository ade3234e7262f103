package io.weir.server.door;

import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.ServerCall;
import io.grpc.ServerCallExecutorSupplier;
import io.grpc.ServerServiceDefinition;
import io.grpc.inprocess.InProcessServerBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionService;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.weir.lake.task.Scheduler;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.Authenticator;
import io.weir.server.transport.HostPort;
import io.weir.server.transport.ServerIdentity;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A front door's gRPC servers, one in process and one on the network, and the threads that they run on. */
final class GrpcEndpoint implements AutoCloseable {
    /** What a request may hold besides its messages. */
    static final int ENVELOPE_BYTES = 1 << 20;

    /** Routed services wait for nothing on these. */
    private static final int CALL_THREADS =
            Math.max(32, 2 * Runtime.getRuntime().availableProcessors());

    /** One for each SeaweedMQ publisher that a door takes, and more for status and Kafka's groups. */
    private static final int BLOCKING_CALL_THREADS = 600;

    private final Authenticator access;
    private final Deque<Server> servers = new ArrayDeque<>();
    /** gRPC's shared threads would end a second after the door, when Flink has taken away the classes for that. */
    private final EventLoopGroup network =
            new MultiThreadIoEventLoopGroup(new DefaultThreadFactory("weir-grpc", true), NioIoHandler.newFactory());

    /** gRPC's shared executor is not given back after a TLS connection, and its keeper would outlive the job. */
    private final Executor calls = Scheduler.threads("weir-call", CALL_THREADS);

    private final Executor blockingCalls = Scheduler.threads("weir-blocking-call", BLOCKING_CALL_THREADS);
    private final StreamDrain streams = new StreamDrain();

    GrpcEndpoint(Authenticator access) {
        this.access = access;
    }

    /** The threads for sockets, which connections to other doors share. */
    EventLoopGroup network() {
        return network;
    }

    /** For work that waits for nothing. */
    Executor calls() {
        return calls;
    }

    /** Serves callers in this JVM, under a name that is unique in it. */
    void serveInProcess(String name, List<ServerServiceDefinition> services, List<ServerServiceDefinition> blocking)
            throws IOException {
        start(InProcessServerBuilder.forName(name), services, blocking);
    }

    /**
     * Serves the network, with health and reflection beside the services. Returns the port that it got.
     *
     * @param blocking services whose calls may block
     */
    @SuppressWarnings("deprecation") // Many tools still speak only the first version of reflection.
    int listen(
            HostPort address,
            @Nullable ServerIdentity identity,
            int requestBytes,
            long heapBytes,
            List<ServerServiceDefinition> services,
            List<ServerServiceDefinition> blocking)
            throws IOException {
        InboundMemory inbound = new InboundMemory(Math.max(heapBytes / 8, requestBytes + 16L * ENVELOPE_BYTES));
        ServerBuilder<?> builder = NettyServerBuilder.forAddress(
                        new InetSocketAddress(address.host(), address.port()),
                        identity == null ? InsecureServerCredentials.create() : identity.server())
                .channelType(NioServerSocketChannel.class)
                .bossEventLoopGroup(network)
                .workerEventLoopGroup(network)
                // Netty reads 64 KiB at most, and copies all that it has whenever a frame straddles two reads.
                .withChildOption(ChannelOption.RECVBUF_ALLOCATOR, new AdaptiveRecvByteBufAllocator(64, 2048, 1 << 20))
                .maxInboundMessageSize(requestBytes + ENVELOPE_BYTES)
                .addStreamTracerFactory(inbound)
                .intercept(streams)
                .intercept(inbound)
                .keepAliveTime(30, TimeUnit.SECONDS)
                .permitKeepAliveTime(5, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .addService(new HealthStatusManager().getHealthService())
                .addService(ProtoReflectionServiceV1.newInstance())
                .addService(ProtoReflectionService.newInstance());
        return start(builder, services, blocking).getPort();
    }

    private Server start(
            ServerBuilder<?> builder, List<ServerServiceDefinition> services, List<ServerServiceDefinition> blocking)
            throws IOException {
        Set<String> blockingNames = blocking.stream()
                .map(service -> service.getServiceDescriptor().getName())
                .collect(Collectors.toSet());
        Server server = builder.addServices(services)
                .addServices(blocking)
                .executor(calls)
                .callExecutor(new ServerCallExecutorSupplier() {
                    @Override
                    public <Q, A> @Nullable Executor getExecutor(ServerCall<Q, A> call, Metadata headers) {
                        return blockingNames.contains(call.getMethodDescriptor().getServiceName())
                                ? blockingCalls
                                : null;
                    }
                })
                .intercept(new AdmissionInterceptor(access))
                .build();
        servers.push(server);
        return server.start();
    }

    private static void stop(Server server) {
        try {
            // The port must be free for the door that a restart opens next.
            server.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Completes when the publishers' streams have ended. New ones are refused. */
    CompletableFuture<?> drain() {
        return streams.drain(blockingCalls);
    }

    /** Ends every call, and frees the port. */
    void stopServing() {
        while (!servers.isEmpty()) {
            stop(servers.pop());
        }
    }

    @Override
    public void close() {
        stopServing();
        network.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(5, TimeUnit.SECONDS);
    }
}

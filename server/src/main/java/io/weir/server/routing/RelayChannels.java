package io.weir.server.routing;

import static java.util.Objects.requireNonNull;

import io.grpc.CallOptions;
import io.grpc.ChannelCredentials;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.task.Scheduler;
import io.weir.server.auth.Authenticator;
import io.weir.server.transport.HostPort;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The connections from this door to the others. A relayed call carries its caller's token, which is checked again. */
public final class RelayChannels implements AutoCloseable {
    private static final int MAX_CHANNELS = 256;
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

    private final ChannelCredentials credentials;
    private final NodeRole role;
    private final EventLoopGroup network;
    private final Scheduler scheduler = Scheduler.threads("weir-relay");

    /** Doors come and go with their processes, so the least recently used connection gives way. */
    private final Map<NodeAddress, ManagedChannel> channels = new LinkedHashMap<>(16, 0.75f, true);

    public RelayChannels(ChannelCredentials credentials, NodeRole role, EventLoopGroup network) {
        this.credentials = credentials;
        this.role = role;
        this.network = network;
    }

    <Q, A> ServerCall.Listener<Q> relay(
            ServerCall<Q, A> call, Metadata callerHeaders, String whom, NodeAddress door, Runnable onUnavailable) {
        Metadata headers = new Metadata();
        String token = callerHeaders.get(Authenticator.AUTHORIZATION);
        if (token != null) {
            headers.put(Authenticator.AUTHORIZATION, token);
        }
        headers.put(Router.DOOR, door.id());
        if (role != NodeRole.AGENT) {
            headers.put(Router.LAST_HOP, "true");
        }
        ManagedChannel channel = channel(door);
        // Callers have their own back-off, and gRPC's would go on refusing a door that is back.
        channel.resetConnectBackoff();
        if (channel.getState(false) != ConnectivityState.READY) {
            scheduler.schedule(CONNECT_TIMEOUT, () -> dropIfStillConnecting(door, channel));
        }
        String owner = whom + " at " + new HostPort(door.host(), door.port());
        return new RelayedCall<>(
                        call, channel.newCall(call.getMethodDescriptor(), CallOptions.DEFAULT), owner, onUnavailable)
                .start(headers);
    }

    /** The system accepts connections for a frozen process, and gRPC would wait for its greeting for ever. */
    private synchronized void dropIfStillConnecting(NodeAddress door, ManagedChannel channel) {
        if (channel.getState(false) == ConnectivityState.CONNECTING) {
            channels.remove(door, channel);
            channel.shutdownNow();
        }
    }

    private synchronized ManagedChannel channel(NodeAddress door) {
        if (channels.size() == MAX_CHANNELS && !channels.containsKey(door)) {
            requireNonNull(channels.remove(channels.keySet().iterator().next())).shutdown();
        }
        return channels.computeIfAbsent(
                door,
                key -> NettyChannelBuilder.forAddress(door.host(), door.port(), credentials)
                        .channelType(NioSocketChannel.class)
                        .eventLoopGroup(network)
                        .executor(scheduler)
                        .offloadExecutor(scheduler)
                        .maxInboundMessageSize(Integer.MAX_VALUE)
                        // A frozen process keeps its connections open, and only a ping shows that it is gone.
                        .keepAliveTime(10, TimeUnit.SECONDS)
                        .keepAliveTimeout(10, TimeUnit.SECONDS)
                        .idleTimeout(5, TimeUnit.MINUTES)
                        .disableRetry()
                        .disableServiceConfigLookUp()
                        .build());
    }

    @Override
    public synchronized void close() {
        channels.values().forEach(ManagedChannel::shutdownNow);
    }
}

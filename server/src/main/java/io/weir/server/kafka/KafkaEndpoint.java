package io.weir.server.kafka;

import com.google.common.net.InetAddresses;
import io.grpc.netty.shaded.io.netty.bootstrap.ServerBootstrap;
import io.grpc.netty.shaded.io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.grpc.netty.shaded.io.netty.channel.Channel;
import io.grpc.netty.shaded.io.netty.channel.ChannelFuture;
import io.grpc.netty.shaded.io.netty.channel.ChannelInitializer;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.SocketChannel;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioServerSocketChannel;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslHandler;
import io.grpc.netty.shaded.io.netty.util.concurrent.Future;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.store.Futures;
import io.weir.server.transport.HostPort;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/** A front door's port for Kafka's clients. */
public final class KafkaEndpoint implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 4096;
    private static final int READ_BYTES = 256 << 10;
    private static final int CHECK_SECONDS = 2;

    private final KafkaSettings settings;
    private final KafkaBackend backend;
    private final @Nullable SSLContext tls;
    private final EventLoopGroup network;
    private final RequestDispatcher dispatcher;
    private final Map<Channel, KafkaConnection> connections = new ConcurrentHashMap<>();
    private @Nullable Channel server;

    public KafkaEndpoint(
            KafkaSettings settings, KafkaBackend backend, @Nullable SSLContext tls, EventLoopGroup network) {
        this.settings = settings;
        this.backend = backend;
        this.tls = tls;
        this.network = network;
        this.dispatcher = new RequestDispatcher(backend);
    }

    /** Returns the port that it got. */
    public int listen(HostPort address) throws IOException {
        ChannelFuture bound = new ServerBootstrap()
                .group(network)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childOption(ChannelOption.RECVBUF_ALLOCATOR, new AdaptiveRecvByteBufAllocator(64, 2048, READ_BYTES))
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        accept(channel);
                    }
                })
                .bind(address.host(), address.port())
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(bound.cause());
        }
        server = bound.channel();
        return ((InetSocketAddress) server.localAddress()).getPort();
    }

    private void accept(SocketChannel channel) {
        if (connections.size() >= MAX_CONNECTIONS) {
            OperatorLog.warn(
                    "this front door has " + MAX_CONNECTIONS + " connections of Kafka's clients, and takes no more");
            var unused = channel.close();
            return;
        }
        if (tls != null) {
            SSLEngine engine = tls.createSSLEngine();
            engine.setUseClientMode(false);
            channel.pipeline().addLast(new SslHandler(engine));
        }
        KafkaSession session = new KafkaSession(
                backend.access(),
                advertised(channel.localAddress()),
                channel.remoteAddress().getAddress().getHostAddress());
        KafkaConnection connection = new KafkaConnection(channel, session, dispatcher, backend);
        channel.pipeline().addLast(connection);
        connections.put(channel, connection);
        Future<?> checks = channel.eventLoop()
                .scheduleWithFixedDelay(connection::checkDeadlines, CHECK_SECONDS, CHECK_SECONDS, TimeUnit.SECONDS);
        var unused = channel.closeFuture().addListener(closed -> {
            connections.remove(channel);
            checks.cancel(false);
        });
    }

    private HostPort advertised(InetSocketAddress reached) {
        if (settings.advertised() != null) {
            return settings.advertised();
        }
        // A name is kept, since a certificate may have it.
        String host = settings.listen().host();
        return new HostPort(
                InetAddresses.isInetAddress(host) ? reached.getAddress().getHostAddress() : host, reached.getPort());
    }

    /** Takes no more connections, and completes when the others have had the acks that are due. */
    public CompletableFuture<?> drain() {
        stopListening();
        List<CompletableFuture<Boolean>> ends = new ArrayList<>();
        connections.forEach((channel, connection) -> {
            CompletableFuture<Boolean> end = new CompletableFuture<>();
            ends.add(end);
            var unused = channel.closeFuture().addListener(closed -> end.complete(true));
            channel.eventLoop().execute(connection::drain);
        });
        return Futures.all(ends);
    }

    private void stopListening() {
        if (server != null) {
            server.close().awaitUninterruptibly(5, TimeUnit.SECONDS);
            server = null;
        }
    }

    @Override
    public void close() {
        stopListening();
        for (Channel channel : connections.keySet()) {
            var unused = channel.close();
        }
    }
}

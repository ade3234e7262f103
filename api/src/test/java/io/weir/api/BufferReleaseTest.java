package io.weir.api;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.weir.api.v1.SubscribeRequest;
import io.weir.api.v1.SubscribeResponse;
import io.weir.api.v1.SubscriberServiceGrpc;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A call ends only once gRPC has let go of its unread responses, so one that never ends has leaked their buffers. */
class BufferReleaseTest {
    private final CompletableFuture<Status> ended = new CompletableFuture<>();
    private final AtomicInteger delivered = new AtomicInteger();
    private Server server;
    private WeirClient client;
    private ClientCall<SubscribeRequest, SubscribeResponse> call;

    /** Leaves a call with responses that it has not asked for, on a connection that is gone. */
    @BeforeEach
    void loseTheConnection() throws Exception {
        server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
                .addService(new ThreeResponses())
                .build()
                .start();
        client = WeirClient.connect("127.0.0.1:" + server.getPort());
        CompletableFuture<Void> answered = new CompletableFuture<>();
        call = client.channel().newCall(SubscriberServiceGrpc.getSubscribeMethod(), CallOptions.DEFAULT);
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onHeaders(Metadata headers) {
                        answered.complete(null);
                    }

                    @Override
                    public void onMessage(SubscribeResponse response) {
                        delivered.incrementAndGet();
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        ended.complete(status);
                    }
                },
                new Metadata());
        answered.get(30, SECONDS);
        server.shutdown().awaitTermination();
    }

    @AfterEach
    void close() {
        client.close();
    }

    @Test
    void cancellingFreesUnreadResponses() throws Exception {
        call.cancel("enough", null);
        assertEndsAsCancelled();
    }

    @Test
    void closingTheClientFreesUnreadResponses() throws Exception {
        client.close();
        assertEndsAsCancelled();
    }

    @Test
    void aCallThatGoesOnGetsThem() throws Exception {
        call.request(3);
        assertThat(ended.get(30, SECONDS).isOk()).isTrue();
        assertThat(delivered).hasValue(3);
    }

    /** The server said OK, which would pass for a stream that was read to its end. */
    private void assertEndsAsCancelled() throws Exception {
        assertThat(ended.get(30, SECONDS).getCode()).isEqualTo(Status.Code.CANCELLED);
        assertThat(delivered).hasValue(0);
    }

    private static final class ThreeResponses extends SubscriberServiceGrpc.SubscriberServiceImplBase {
        @Override
        public StreamObserver<SubscribeRequest> subscribe(StreamObserver<SubscribeResponse> responses) {
            for (int count = 0; count < 3; count++) {
                responses.onNext(SubscribeResponse.getDefaultInstance());
            }
            responses.onCompleted();
            return new StreamObserver<>() {
                @Override
                public void onNext(SubscribeRequest request) {}

                @Override
                public void onError(Throwable cancelled) {}

                @Override
                public void onCompleted() {}
            };
        }
    }
}

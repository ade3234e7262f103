package io.weir.server.routing;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.weir.api.v1.SubscribeRequest;
import io.weir.api.v1.SubscribeResponse;
import io.weir.api.v1.SubscriberServiceGrpc;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RelayedCallTest {
    private static final MethodDescriptor<SubscribeRequest, SubscribeResponse> SUBSCRIBE =
            SubscriberServiceGrpc.getSubscribeMethod();

    /** A call ends only once gRPC has let go of its unread responses. */
    @Test
    void aCallerThatLeavesFreesWhatAnOwnerThatIsGoneHadSent() throws Exception {
        Server owner = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
                .addService(ServerServiceDefinition.builder(SubscriberServiceGrpc.SERVICE_NAME)
                        .addMethod(SUBSCRIBE, (call, headers) -> {
                            call.sendHeaders(new Metadata());
                            call.sendMessage(SubscribeResponse.getDefaultInstance());
                            call.sendMessage(SubscribeResponse.getDefaultInstance());
                            call.close(Status.UNAVAILABLE, new Metadata());
                            return new ServerCall.Listener<>() {};
                        })
                        .build())
                .build()
                .start();
        ManagedChannel channel = NettyChannelBuilder.forAddress("127.0.0.1", owner.getPort())
                .usePlaintext()
                .disableRetry()
                .build();
        try {
            StalledCaller caller = new StalledCaller();
            ServerCall.Listener<SubscribeRequest> relay = new RelayedCall<>(
                            caller, channel.newCall(SUBSCRIBE, CallOptions.DEFAULT), "the owner", () -> {})
                    .start(new Metadata());
            caller.answered.get(30, SECONDS);
            owner.shutdown().awaitTermination();

            relay.onCancel();

            assertThat(caller.ended.get(30, SECONDS).getCode()).isEqualTo(Status.Code.UNAVAILABLE);
        } finally {
            channel.shutdownNow();
            owner.shutdownNow();
        }
    }

    /** It is never ready for a second response. */
    private static final class StalledCaller extends ServerCall<SubscribeRequest, SubscribeResponse> {
        final CompletableFuture<SubscribeResponse> answered = new CompletableFuture<>();
        final CompletableFuture<Status> ended = new CompletableFuture<>();

        @Override
        public void request(int count) {}

        @Override
        public void sendHeaders(Metadata headers) {}

        @Override
        public void sendMessage(SubscribeResponse response) {
            answered.complete(response);
        }

        @Override
        public boolean isReady() {
            return false;
        }

        @Override
        public void close(Status status, Metadata trailers) {
            ended.complete(status);
        }

        @Override
        public boolean isCancelled() {
            return false;
        }

        @Override
        public MethodDescriptor<SubscribeRequest, SubscribeResponse> getMethodDescriptor() {
            return SUBSCRIBE;
        }
    }
}

package io.weir.sources.publish;

import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientResponseObserver;
import io.weir.api.relay.PublishBodyRequest;
import io.weir.api.relay.PublishBodyResponse;
import io.weir.api.relay.RelayServiceGrpc;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Sends a body that is already here to its topic's owner, as fast as that takes it. */
final class BodyForwarder implements ClientResponseObserver<PublishBodyRequest, PublishBodyResponse> {
    private static final int PIECE_BYTES = 256 << 10;

    private final InputStream body;
    private final CompletableFuture<PublishBodyResponse> answer = new CompletableFuture<>();
    private @Nullable PublishBodyRequest unsentHead;
    private boolean sent;

    private BodyForwarder(PublishBodyRequest head, InputStream body) {
        this.unsentHead = head;
        this.body = body;
    }

    static CompletableFuture<PublishBodyResponse> send(Channel weir, PublishBodyRequest head, InputStream body) {
        BodyForwarder forwarder = new BodyForwarder(head, body);
        var unused = RelayServiceGrpc.newStub(weir).publishBody(forwarder);
        return forwarder.answer;
    }

    @Override
    public void beforeStart(ClientCallStreamObserver<PublishBodyRequest> call) {
        call.setOnReadyHandler(() -> {
            try {
                while (!sent && call.isReady()) {
                    sendNext(call);
                }
            } catch (IOException e) {
                sent = true;
                answer.completeExceptionally(e);
                call.cancel("the body cannot be read back", e);
            }
        });
    }

    private void sendNext(ClientCallStreamObserver<PublishBodyRequest> call) throws IOException {
        byte[] piece = body.readNBytes(PIECE_BYTES);
        call.onNext((unsentHead == null ? PublishBodyRequest.newBuilder() : unsentHead.toBuilder())
                .setBody(ByteString.copyFrom(piece))
                .build());
        unsentHead = null;
        sent = piece.length < PIECE_BYTES;
        if (sent) {
            call.onCompleted();
        }
    }

    @Override
    public void onNext(PublishBodyResponse response) {
        answer.complete(response);
    }

    @Override
    public void onError(Throwable failure) {
        answer.completeExceptionally(failure);
    }

    @Override
    public void onCompleted() {}
}

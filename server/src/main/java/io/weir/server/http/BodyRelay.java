package io.weir.server.http;

import com.google.protobuf.ByteString;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.weir.api.relay.PublishBodyRequest;
import io.weir.api.relay.PublishBodyResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Passes one HTTP body on to its topic's owner as it arrives, so a door holds none of it, however slowly it comes. */
final class BodyRelay extends ClientCall.Listener<PublishBodyResponse> implements RequestBody.Taker {
    static final Duration UPLOAD_TIMEOUT = Duration.ofMinutes(15);

    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(60);
    private static final int PIECE_BYTES = 256 << 10;

    private final ClientCall<PublishBodyRequest, PublishBodyResponse> call;
    private final RequestBody body;
    private final CompletableFuture<HttpReply> reply = new CompletableFuture<>();
    private ByteString piece = ByteString.EMPTY;
    private volatile boolean sent;

    BodyRelay(ClientCall<PublishBodyRequest, PublishBodyResponse> call, RequestBody body) {
        this.call = call;
        this.body = body;
    }

    CompletableFuture<HttpReply> start(Metadata headers, PublishBodyRequest head) {
        call.start(this, headers);
        call.request(2);
        call.sendMessage(head);
        body.giveTo(this);
        return reply;
    }

    @Override
    public boolean isReady() {
        return !reply.isDone() && (!piece.isEmpty() || call.isReady());
    }

    @Override
    public void onReady() {
        body.resume();
    }

    @Override
    public void take(ByteBuffer bytes) {
        piece = piece.concat(ByteString.copyFrom(bytes));
        if (piece.size() >= PIECE_BYTES) {
            pause();
        }
    }

    @Override
    public void pause() {
        if (!piece.isEmpty()) {
            call.sendMessage(PublishBodyRequest.newBuilder().setBody(piece).build());
            piece = ByteString.EMPTY;
        }
    }

    @Override
    public void end(@Nullable Throwable failure) {
        if (failure != null) {
            reply.complete(incomplete(failure instanceof TimeoutException ? 408 : 400));
            call.cancel("the body did not arrive whole", null);
            return;
        }
        pause();
        sent = true;
        call.halfClose();
        var unused = reply.completeOnTimeout(
                HttpReply.error(
                        503,
                        "the lake has not stored the request within " + ANSWER_TIMEOUT.toSeconds() + " s, and may yet"),
                ANSWER_TIMEOUT.toSeconds(),
                TimeUnit.SECONDS);
    }

    private static HttpReply incomplete(int status) {
        return HttpReply.error(
                status,
                "the request's body did not arrive whole" + (status == 408 ? " in time" : "")
                        + ", so none of it was stored");
    }

    @Override
    public void onMessage(PublishBodyResponse response) {
        reply.complete(HttpReply.json(response.getStatus(), response.getJson()));
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        reply.complete(
                status.getCode() == Status.Code.DEADLINE_EXCEEDED && !sent
                        ? incomplete(408)
                        : HttpReply.refusal(status, trailers));
    }
}

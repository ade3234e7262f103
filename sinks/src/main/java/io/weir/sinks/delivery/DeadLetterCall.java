package io.weir.sinks.delivery;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import io.grpc.Channel;
import io.grpc.Context;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientResponseObserver;
import io.weir.api.v1.Message;
import io.weir.api.v1.OpenPublish;
import io.weir.api.v1.PublishBatch;
import io.weir.api.v1.PublishOpened;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.PublishResponse;
import io.weir.api.v1.PublisherServiceGrpc;
import io.weir.api.v1.Rejection;
import io.weir.lake.message.Frames;
import io.weir.lake.message.Headers;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.schema.PayloadDecoder;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One Publish stream that carries at most one batch of dead letters. */
final class DeadLetterCall implements ClientResponseObserver<PublishRequest, PublishResponse> {
    private static final long DEADLINE_SECONDS = 60;

    private final Function<PublishOpened, List<Message>> letters;
    private final CompletableFuture<Map<Integer, String>> rejected = new CompletableFuture<>();
    private @Nullable ClientCallStreamObserver<PublishRequest> requests;

    private DeadLetterCall(Function<PublishOpened, List<Message>> letters) {
        this.letters = letters;
    }

    /** Fails if the topic will never take dead letters. One that is only away for now passes. */
    static CompletableFuture<?> check(Channel weir, String target) {
        return new DeadLetterCall(opened -> List.of()).start(weir, target).exceptionally(failure -> {
            Status status = FutureChains.status(failure);
            if (status.getCode() == Status.Code.UNAVAILABLE || status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
                return Map.of();
            }
            throw Status.FAILED_PRECONDITION
                    .withDescription("cannot use " + target + " for dead letters: " + status.getDescription())
                    .asRuntimeException();
        });
    }

    /** Completes once the letters are durable, with the reason for each that was rejected, by its index. */
    static CompletableFuture<Map<Integer, String>> publish(
            Channel weir, String target, TopicDefinition source, String group, List<PendingMessage> letters) {
        return new DeadLetterCall(opened -> letters.stream()
                        .map(letter -> message(letter, source, group, opened))
                        .toList())
                .start(weir, target);
    }

    private static Message message(PendingMessage letter, TopicDefinition source, String group, PublishOpened terms) {
        Frames frame = letter.frame();
        Message.Builder message = Message.newBuilder().putAllHeaders(frame.copyHeaders());
        byte[] key = frame.copyKey();
        if (key != null) {
            message.setKey(ByteString.copyFrom(key));
        }
        if (terms.getJson()
                && (!source.payloadFormat().isText()
                        || PayloadDecoder.isFramed(frame.bytes(), frame.payloadStart(), frame.payloadLength()))) {
            message.setPayload(ByteString.copyFromUtf8(
                            "\"" + Base64.getEncoder().encodeToString(frame.copyPayload()) + "\""))
                    .putHeaders("weir-encoding", "base64");
        } else {
            message.setPayload(ByteString.copyFrom(frame.copyPayload()));
        }
        Message bare = message.build();
        message.putHeaders("weir-topic", source.name())
                .putHeaders("weir-group", group)
                .putHeaders("weir-partition", Integer.toString(letter.partition))
                .putHeaders("weir-offset", Long.toString(letter.offset))
                .putHeaders("weir-deliveries", Integer.toString(letter.failures))
                .putHeaders("weir-reason", letter.lastFailure);
        long size = (long) message.getKey().size()
                + message.getPayload().size()
                + Headers.encode(message.getHeadersMap()).length;
        // Better without its story than stuck for ever.
        return size > terms.getMaxMessageBytes() ? bare : message.build();
    }

    private CompletableFuture<Map<Integer, String>> start(Channel weir, String target) {
        // Apart from any subscriber's call, whose end must not cancel this one.
        Context.ROOT.run(() -> PublisherServiceGrpc.newStub(weir)
                .withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS)
                .publish(this)
                .onNext(PublishRequest.newBuilder()
                        .setOpen(OpenPublish.newBuilder().setTopic(target))
                        .build()));
        return rejected;
    }

    @Override
    public void beforeStart(ClientCallStreamObserver<PublishRequest> stream) {
        requests = stream;
    }

    @Override
    public void onNext(PublishResponse response) {
        if (response.hasOpened()) {
            List<Message> messages = letters.apply(response.getOpened());
            if (messages.isEmpty()) {
                rejected.complete(Map.of());
            } else {
                requireNonNull(requests)
                        .onNext(PublishRequest.newBuilder()
                                .setBatch(PublishBatch.newBuilder().addAllMessages(messages))
                                .build());
            }
            requireNonNull(requests).onCompleted();
        } else if (response.hasAck()) {
            rejected.complete(response.getAck().getRejectionsList().stream()
                    .collect(Collectors.toMap(
                            Rejection::getIndex,
                            rejection -> (rejection.getField() + " " + rejection.getReason()).strip())));
        }
    }

    @Override
    public void onError(Throwable failure) {
        rejected.completeExceptionally(failure);
    }

    @Override
    public void onCompleted() {
        rejected.completeExceptionally(new IOException("the stream ended with no ack"));
    }
}

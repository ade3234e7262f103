package io.weir.sources.publish;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.input.InputTooLargeException;
import io.weir.api.input.MessageReader;
import io.weir.api.relay.PublishBodyRequest;
import io.weir.api.relay.PublishBodyResponse;
import io.weir.api.relay.RelayServiceGrpc;
import io.weir.api.v1.PublishAck;
import io.weir.api.v1.Rejection;
import io.weir.connector.GrpcStatuses;
import io.weir.lake.Limits;
import io.weir.lake.error.FailureText;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Frames;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.resend.Receipt;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Publishes an HTTP request's body at its topic's owner, as one batch: its good messages are stored together. */
final class BodyPublisher extends RelayServiceGrpc.RelayServiceImplBase {
    private static final int MAX_LISTED_REJECTIONS = 1000;
    private static final Duration MEMORY_TIMEOUT = Duration.ofSeconds(30);
    private static final long SPOOL_BYTES = 4L << 30;

    /** For each byte of a body, once decompressed: the reader's buffer, the frames, and their copy in the log's entry. */
    private static final int HEAP_PER_BYTE = 3;

    private static final int HEAP_PER_REQUEST = 4 << 10;

    private final PublishContext publishing;
    private final MemoryPool disk = new MemoryPool(SPOOL_BYTES);

    BodyPublisher(PublishContext publishing) {
        this.publishing = publishing;
    }

    @Override
    public StreamObserver<PublishBodyRequest> publishBody(StreamObserver<PublishBodyResponse> response) {
        return new Upload((ServerCallStreamObserver<PublishBodyResponse>) response);
    }

    private CompletableFuture<PublishBodyResponse> publish(
            PublishBodyRequest request, BodySpool body, MemoryPool.Charge charge, long chargedBytes)
            throws RefusedException {
        TopicOwner owner = publishing.owner(request.getTopic());
        TopicDefinition definition = owner.definition();
        PublishBatchBuilder batchBuilder = new PublishBatchBuilder(
                publishing.validator(definition, null),
                publishing.limits(),
                definition.partitions(),
                body.size(),
                charge);
        long allowed = Math.min(publishing.limits().requestBytes(), chargedBytes / HEAP_PER_BYTE);
        int[] lines;
        try {
            lines = read(request, body.open(), allowed, definition, batchBuilder);
        } catch (InputTooLargeException e) {
            if (allowed < publishing.limits().requestBytes()) {
                throw new RequestRunner.OutgrownException();
            }
            throw publishing.requestTooLarge();
        } catch (IOException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, "the request's body: " + FailureText.of(e));
        }
        String key = request.getIdempotencyKey();
        int count = batchBuilder.count();
        try {
            return batchBuilder
                    .append(owner, !key.isEmpty() && count > 0 ? Receipt.REQUEST + key : null, 0)
                    .thenApply(ack -> answer(ack, count, lines));
        } catch (RefusedException e) {
            throw e.reason() == RefusedException.Reason.CONFLICT
                    ? new RefusedException(e.reason(), "this Idempotency-Key was used before with another body")
                    : e;
        }
    }

    /** Returns the line of each message. */
    private int[] read(
            PublishBodyRequest request,
            InputStream body,
            long maxBytes,
            TopicDefinition definition,
            PublishBatchBuilder batchBuilder)
            throws IOException, RefusedException {
        byte[] key = request.hasKey() ? request.getKey().toByteArray() : null;
        byte[] headers = Headers.encode(request.getHeadersMap());
        MessageSlices message = new MessageSlices();
        Limits limits = publishing.limits();

        boolean json = definition.payloadFormat() == TopicDefinition.PayloadFormat.JSON;
        if (!json && request.getFraming() != PublishBodyRequest.Framing.FRAMING_LINES) {
            byte[] whole = request.getFraming() == PublishBodyRequest.Framing.FRAMING_COMPRESSED
                    ? MessageReader.decompress(body, maxBytes)
                    : body.readAllBytes();
            batchBuilder.add(message.set(key, headers, whole));

            return new int[] {1};
        }
        IntStream.Builder lines = IntStream.builder();
        try (MessageReader reader = json
                ? new MessageReader(body, limits.messageBytes(), maxBytes)
                : MessageReader.ofLines(body, limits.messageBytes(), maxBytes)) {
            while (reader.next()) {
                lines.add((int) reader.line());
                String problem = reader.problem();
                if (problem == null) {
                    message.set(key, headers, reader.bytes());
                    message.setPayload(reader.bytes(), reader.start(), reader.length());
                    batchBuilder.add(message);
                } else {
                    batchBuilder.addBroken(problem);
                }
                // The key and the headers are stored with every message, so they count for each.
                if (batchBuilder.framedBytes() - (long) Frames.OVERHEAD * batchBuilder.count()
                        > 2L * limits.requestBytes()) {
                    throw publishing.requestTooLarge();
                }
            }
        }
        return lines.build().toArray();
    }

    private static PublishBodyResponse answer(PublishAck ack, int count, int[] lines) {
        int rejections = ack.getRejectionsCount();
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("accepted", ack.getDuplicate() ? 0 : count - rejections);
        json.put("duplicates", ack.getDuplicate() ? count - rejections : 0);
        ArrayNode listed = json.putArray("rejected");
        for (Rejection rejection : ack.getRejectionsList().subList(0, Math.min(rejections, MAX_LISTED_REJECTIONS))) {
            ObjectNode item = listed.addObject().put("line", lines[rejection.getIndex()]);
            if (!rejection.getField().isEmpty()) {
                item.put("field", rejection.getField());
            }
            item.put("reason", rejection.getReason());
        }
        if (rejections > listed.size()) {
            json.put("rejected_unlisted", rejections - listed.size());
        }
        return PublishBodyResponse.newBuilder()
                .setStatus(rejections == 0 ? 200 : 422)
                .setJson(json.toString())
                .build();
    }

    /** One call. Nothing of its body is read as messages until all of it is here. */
    private final class Upload implements StreamObserver<PublishBodyRequest> {
        private final ServerCallStreamObserver<PublishBodyResponse> response;
        private final BodySpool body = new BodySpool(publishing.lake().memory().uploads(), disk);
        private @Nullable PublishBodyRequest head;
        private boolean refused;

        Upload(ServerCallStreamObserver<PublishBodyResponse> response) {
            this.response = response;
            // With a handler, answering a caller that has gone is no error.
            response.setOnCancelHandler(() -> {});
        }

        @Override
        public void onNext(PublishBodyRequest request) {
            if (refused) {
                return;
            }
            head = head == null ? request.toBuilder().clearBody().build() : head;
            try {
                if (body.size() + (long) request.getBody().size()
                        > publishing.limits().requestBytes()) {
                    throw publishing.requestTooLarge();
                }
                body.add(request.getBody());
            } catch (IOException | RefusedException e) {
                refused = true;
                body.close();
                response.onError(GrpcStatuses.exception(RefusedException.of(e)));
            }
        }

        @Override
        public void onError(Throwable cancelled) {
            body.close();
        }

        @Override
        public void onCompleted() {
            if (refused) {
                return;
            }
            PublishBodyRequest request = Objects.requireNonNullElse(head, PublishBodyRequest.getDefaultInstance());
            var unused = publishing
                    .runner()
                    .run((long) HEAP_PER_BYTE * body.size() + HEAP_PER_REQUEST, MEMORY_TIMEOUT, (charge, bytes) -> {
                        if (response.isCancelled()) {
                            throw new RefusedException(RefusedException.Reason.UNAVAILABLE, "the caller has gone");
                        }
                        return publish(request, body, charge, bytes);
                    })
                    .whenComplete((answer, failure) -> body.close())
                    .thenCompose(RequestRunner.Taken::answer)
                    .whenComplete((answer, failure) -> {
                        if (failure == null) {
                            response.onNext(answer);
                            response.onCompleted();
                        } else {
                            response.onError(GrpcStatuses.exception(RefusedException.of(failure)));
                        }
                    });
        }
    }
}

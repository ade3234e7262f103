package io.weir.sources.publish;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
import io.weir.lake.message.Frames;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;

/** Publishes an HTTP request's body at its topic's owner, as one batch: its good messages are stored together. */
final class BodyPublisher extends RelayServiceGrpc.RelayServiceImplBase {
    private static final int MAX_LISTED_REJECTIONS = 1000;
    private static final int CHARGE_STEP_BYTES = 1 << 20;

    private final PublishContext publishing;

    BodyPublisher(PublishContext publishing) {
        this.publishing = publishing;
    }

    @Override
    public void publishBody(PublishBodyRequest request, StreamObserver<PublishBodyResponse> response) {
        try (MemoryBudget.Charge charge = publishing.budget().charge()) {
            response.onNext(publish(request, charge));
            response.onCompleted();
        } catch (RefusedException e) {
            response.onError(GrpcStatuses.of(e).asException(GrpcStatuses.trailers(e)));
        }
    }

    private PublishBodyResponse publish(PublishBodyRequest request, MemoryBudget.Charge charge)
            throws RefusedException {
        TopicOwner owner = publishing.owner(request.getTopic());
        TopicDefinition definition = owner.definition();
        int size = request.getBody().size();
        charge.raiseTo(size + size / 4L);
        PublishBatchBuilder batchBuilder = new PublishBatchBuilder(
                publishing.validator(definition, null), publishing.limits(), definition.partitions(), size);
        int[] lines;
        try {
            lines = read(request, definition, batchBuilder, charge);
        } catch (InputTooLargeException e) {
            throw publishing.requestTooLarge();
        } catch (IOException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, "the request's body: " + FailureText.of(e));
        }
        String key = request.getIdempotencyKey();
        try {
            boolean remembered = !key.isEmpty() && batchBuilder.count() > 0;
            return answer(
                    batchBuilder
                            .append(owner, remembered ? "request:" + key : null, 0)
                            .join(),
                    batchBuilder.count(),
                    lines);
        } catch (RefusedException | CompletionException e) {
            RefusedException refused = RefusedException.of(e);
            throw refused.reason() == RefusedException.Reason.CONFLICT
                    ? new RefusedException(refused.reason(), "this Idempotency-Key was used before with another body")
                    : refused;
        }
    }

    /** Returns the line of each message. */
    private int[] read(
            PublishBodyRequest request,
            TopicDefinition definition,
            PublishBatchBuilder batchBuilder,
            MemoryBudget.Charge charge)
            throws IOException, RefusedException {
        byte[] key = request.hasKey() ? request.getKey().toByteArray() : null;
        byte[] headers = Headers.encode(request.getHeadersMap());
        MessageSlices message = new MessageSlices();
        Limits limits = publishing.limits();
        InputStream body = request.getBody().newInput();
        boolean json = definition.payloadFormat() == TopicDefinition.PayloadFormat.JSON;
        if (!json && request.getFraming() != PublishBodyRequest.Framing.FRAMING_LINES) {
            byte[] whole = request.getFraming() == PublishBodyRequest.Framing.FRAMING_COMPRESSED
                    ? MessageReader.decompress(body, limits.requestBytes())
                    : body.readAllBytes();
            batchBuilder.add(message.set(key, headers, whole));
            charge.raiseTo(batchBuilder.framedBytes());
            return new int[] {1};
        }
        IntStream.Builder lines = IntStream.builder();
        try (MessageReader reader = json
                ? new MessageReader(body, limits.messageBytes(), limits.requestBytes())
                : MessageReader.ofLines(body, limits.messageBytes(), limits.requestBytes())) {
            for (long charged = CHARGE_STEP_BYTES; reader.next(); ) {
                lines.add((int) reader.line());
                String problem = reader.problem();
                if (problem == null) {
                    message.set(key, headers, reader.bytes());
                    message.setPayload(reader.bytes(), reader.start(), reader.length());
                    batchBuilder.add(message);
                } else {
                    batchBuilder.addBroken(problem);
                }
                if (batchBuilder.framedBytes() > charged) {
                    // The key and the headers are stored with every message, so they count for each.
                    if (batchBuilder.framedBytes() - (long) Frames.OVERHEAD * batchBuilder.count()
                            > 2L * limits.requestBytes()) {
                        throw publishing.requestTooLarge();
                    }
                    charged = batchBuilder.framedBytes() + CHARGE_STEP_BYTES;
                    charge.raiseTo(charged);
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
}

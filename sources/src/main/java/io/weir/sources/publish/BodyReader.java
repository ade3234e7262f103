package io.weir.sources.publish;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.weir.api.input.CsvOptions;
import io.weir.api.input.InputTooLargeException;
import io.weir.api.input.MessageReader;
import io.weir.api.relay.CsvBody;
import io.weir.api.relay.PublishBodyRequest;
import io.weir.api.relay.PublishBodyResponse;
import io.weir.api.v1.PublishAck;
import io.weir.api.v1.Rejection;
import io.weir.lake.Limits;
import io.weir.lake.error.FailureText;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Frames;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.Tables;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads one HTTP body as a batch of a topic's messages, and words the answer. */
final class BodyReader {
    /** For each byte of a body, once decompressed: the reader's buffer, the frames, and their copy in the log's entry. */
    static final int HEAP_PER_BYTE = 3;

    private static final int MAX_LISTED_REJECTIONS = 1000;

    private final PublishContext publishing;
    private final PublishBodyRequest request;
    private final @Nullable TopicOwner owner;
    private final TopicDefinition definition;
    private int[] lines = {1};

    /** @param owner absent while there is no such topic */
    BodyReader(PublishContext publishing, PublishBodyRequest request, @Nullable TopicOwner owner) {
        this.owner = owner;
        this.publishing = publishing;
        this.request = request;
        this.definition = owner == null ? TopicDefinition.defaults(request.getTopic()) : owner.definition();
    }

    PublishBatchBuilder read(BodySpool body, MemoryPool.Charge charge, long chargedBytes) throws RefusedException {
        Limits limits = publishing.limits();
        PublishBatchBuilder batchBuilder = new PublishBatchBuilder(
                publishing.validator(owner, definition, null), limits, definition.partitions(), body.size(), charge);
        long allowed = Math.min(limits.requestBytes(), chargedBytes / HEAP_PER_BYTE);
        try {
            read(body.open(), allowed, batchBuilder);
            return batchBuilder;
        } catch (InputTooLargeException e) {
            if (allowed < limits.requestBytes()) {
                throw new RequestRunner.OutgrownException();
            }
            throw publishing.requestTooLarge();
        } catch (IOException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, "the request's body: " + FailureText.of(e));
        }
    }

    private void read(InputStream body, long maxBytes, PublishBatchBuilder batchBuilder)
            throws IOException, RefusedException {
        byte[] key = request.hasKey() ? request.getKey().toByteArray() : null;
        byte[] headers = Headers.encode(request.getHeadersMap());
        byte[] storedHeaders = Headers.encode(withKeptHeaders());
        MessageSlices message = new MessageSlices();
        boolean json = definition.payloadFormat().isText();
        // A line feed may be anywhere in Avro or Protobuf.
        if (definition.payloadFormat().needsSchema()
                || (!json && request.getFraming() != PublishBodyRequest.Framing.FRAMING_LINES)) {
            byte[] whole = request.getFraming() == PublishBodyRequest.Framing.FRAMING_COMPRESSED
                    ? MessageReader.decompress(body, maxBytes)
                    : body.readAllBytes();
            batchBuilder.add(message.set(key, headers, whole), storedHeaders);
            return;
        }
        IntStream.Builder found = IntStream.builder();
        try (MessageReader reader = reader(body, json, maxBytes)) {
            while (reader.next()) {
                found.add((int) reader.line());
                String problem = reader.problem();
                if (problem == null) {
                    message.set(key, headers, reader.bytes());
                    message.setPayload(reader.bytes(), reader.start(), reader.length());
                    batchBuilder.add(message, storedHeaders);
                } else {
                    batchBuilder.addBroken(problem);
                }
                // The key, the headers and CSV's names are stored with every message, so they count for each.
                if (batchBuilder.framedBytes() - (long) Frames.OVERHEAD * batchBuilder.count()
                        > 2L * publishing.limits().requestBytes()) {
                    throw publishing.requestTooLarge();
                }
            }
        }
        lines = found.build().toArray();
    }

    private Map<String, String> withKeptHeaders() {
        Map<String, String> headers = new HashMap<>(request.getHeadersMap());
        for (String name : definition.inputOrDefault().keepHeaders()) {
            String sent = name.toLowerCase(Locale.ROOT);
            if (request.containsHttpHeaders(sent) && !request.containsHeaders(sent)) {
                headers.put(name, request.getHttpHeadersOrThrow(sent));
            }
        }
        return headers;
    }

    private MessageReader reader(InputStream body, boolean json, long maxBytes) throws RefusedException {
        int messageBytes = publishing.limits().messageBytes();
        if (!json) {
            return MessageReader.ofLines(body, messageBytes, maxBytes);
        }
        if (request.hasCsv()) {
            return MessageReader.ofCsv(body, csvOptions(request.getCsv()), messageBytes, maxBytes);
        }
        return definition.inputOrDefault().allowNan()
                ? MessageReader.ofJsonWithNan(body, messageBytes, maxBytes)
                : new MessageReader(body, messageBytes, maxBytes);
    }

    private CsvOptions csvOptions(CsvBody csv) throws RefusedException {
        try {
            return CsvOptions.parse(
                    csv.hasDelimiter() ? csv.getDelimiter() : null,
                    csv.hasEncoding() ? csv.getEncoding() : null,
                    csv.hasHeaderLine() ? csv.getHeaderLine() : null,
                    Tables.namesRead(definition, null));
        } catch (IllegalArgumentException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, FailureText.of(e));
        }
    }

    PublishBodyResponse answer(PublishAck ack) {
        int rejections = ack.getRejectionsCount();
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("accepted", ack.getDuplicate() ? 0 : lines.length - rejections);
        json.put("duplicates", ack.getDuplicate() ? lines.length - rejections : 0);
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

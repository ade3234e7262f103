package io.weir.cli;

import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import io.weir.api.v1.Delivery;
import io.weir.lake.message.ReservedHeaders;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.schema.PayloadDisplay;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Gives deliveries their payloads and framed keys as JSON. Those that cannot be read so stay as they are. */
final class ReadableDeliveries {
    private final ServerSchemas server;
    private final boolean hasPaths;
    private TopicDefinition format;
    private PayloadDisplay display;

    /** @param raw whether to leave them all as they are */
    ReadableDeliveries(ServerSchemas server, boolean json, boolean raw) throws IOException {
        this.server = server;
        this.format = json
                ? TopicDefinition.defaults(server.topic())
                : raw
                        ? TopicDefinition.defaults(server.topic())
                                .withPayloads(TopicDefinition.PayloadFormat.BYTES, null)
                        : server.format();
        this.hasPaths = !raw && format.payloadFormat().hasPaths();
        this.display = new PayloadDisplay(format, server);
    }

    boolean areJson() {
        return format.payloadFormat().hasPaths();
    }

    List<Delivery> of(List<Delivery> stored) throws IOException {
        List<Delivery> shown = new ArrayList<>();
        for (Delivery delivery : stored) {
            shown.add(
                    hasPaths
                                    && (format.payloadFormat().needsSchema()
                                            || startsWithZero(delivery.getPayload())
                                            || startsWithZero(delivery.getKey()))
                            ? of(delivery)
                            : delivery);
        }
        return shown;
    }

    private static boolean startsWithZero(ByteString bytes) {
        return !bytes.isEmpty() && bytes.byteAt(0) == 0;
    }

    private Delivery of(Delivery stored) throws IOException {
        int number =
                Objects.requireNonNullElse(Ints.tryParse(stored.getHeadersOrDefault(ReservedHeaders.SCHEMA, "")), 1);
        List<SchemaText> bare = format.inputOrDefault().schemas();
        if (bare != null && number > bare.size()) {
            format = server.format();
            display = new PayloadDisplay(format, server);
        }
        Delivery.Builder shown = stored.toBuilder();
        if (!stored.containsHeaders(ReservedHeaders.NULL_VALUE)) {
            display.payload(stored.getPayload().toByteArray(), number)
                    .map(ByteString::copyFrom)
                    .ifPresent(shown::setPayload);
        }
        display.key(stored.getKey().toByteArray()).map(ByteString::copyFrom).ifPresent(shown::setKey);
        return shown.build();
    }
}

package io.weir.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.google.protobuf.ByteString;
import io.weir.api.v1.Delivery;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Writes a line for each delivery. */
final class DeliveryLines {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSSSSSX", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private final OutputStream out;
    private final boolean json;
    private final boolean envelope;
    private final JsonIndex grammar = new JsonIndex(new JsonProjection(), Integer.MAX_VALUE).allowingNan();

    DeliveryLines(OutputStream out, boolean json, boolean envelope) {
        this.out = new BufferedOutputStream(out, 64 << 10);
        this.json = json;
        this.envelope = envelope;
    }

    /** Returns once the lines have left this process. */
    void write(List<Delivery> deliveries) throws IOException {
        for (Delivery delivery : deliveries) {
            if (envelope) {
                writeEnvelope(delivery);
            } else {
                writePayload(delivery);
            }
            out.write('\n');
        }
        out.flush();
    }

    private void writePayload(Delivery delivery) throws IOException {
        byte[] payload = delivery.getPayload().toByteArray();
        // JSON can have a raw line break only between its tokens, where a space means the same.
        boolean checked = false;
        for (int at = 0; json && at < payload.length; at++) {
            if (payload[at] == '\n' || payload[at] == '\r') {
                if (!checked && !isJson(delivery.getPayload())) {
                    break;
                }
                checked = true;
                payload[at] = ' ';
            }
        }
        out.write(payload);
    }

    private void writeEnvelope(Delivery delivery) throws IOException {
        StringBuilder text = new StringBuilder("{\"partition\":").append(delivery.getPartition());
        text.append(",\"offset\":").append(delivery.getOffset()).append(',');
        text.append(delivery.hasKey() ? bytesField("key", delivery.getKey()) : "\"key\":null");
        text.append(",\"ingested_at\":\"");
        TIME.formatTo(Instant.EPOCH.plus(delivery.getIngestedAtMicros(), ChronoUnit.MICROS), text);
        text.append("\",");
        if (delivery.getHeadersCount() > 0) {
            text.append(new TreeMap<>(delivery.getHeadersMap())
                    .entrySet().stream()
                            .map(header -> quoted(header.getKey()) + ":" + quoted(header.getValue()))
                            .collect(Collectors.joining(",", "\"headers\":{", "},")));
        }
        boolean embedded = json && isJson(delivery.getPayload());
        text.append(embedded ? "\"payload\":" : bytesField("payload", delivery.getPayload()));
        out.write(text.toString().getBytes(UTF_8));
        if (embedded) {
            writePayload(delivery);
        }
        out.write('}');
    }

    /** A topic may have had format bytes when the message came. */
    private boolean isJson(ByteString payload) {
        try {
            grammar.read(payload.toByteArray(), 0, payload.size());
            return true;
        } catch (MismatchException e) {
            return false;
        }
    }

    private static String bytesField(String name, ByteString bytes) {
        return bytes.isValidUtf8()
                ? quoted(name) + ":" + quoted(bytes.toStringUtf8())
                : quoted(name + "_base64") + ":" + quoted(Base64.getEncoder().encodeToString(bytes.toByteArray()));
    }

    private static String quoted(String text) {
        return "\"" + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + "\"";
    }
}

package io.weir.views.text;

import com.fasterxml.jackson.databind.node.TextNode;
import io.weir.views.vector.VectorValues;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes the objects of {@link VectorValues}: times in ISO 8601, bytes in base64, and what has parts as JSON. */
public final class ValueText {
    private ValueText() {}

    public static String json(@Nullable Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> json(entry.getKey()) + ":" + json(entry.getValue()))
                    .collect(Collectors.joining(",", "{", "}"));
        }
        if (value instanceof List<?> list) {
            return list.stream().map(ValueText::json).collect(Collectors.joining(",", "[", "]"));
        }
        if (value == null) {
            return "null";
        }
        return value instanceof Boolean || isFiniteNumber(value)
                ? text(value)
                : TextNode.valueOf(text(value)).toString();
    }

    static boolean isFiniteNumber(Object value) {
        return value instanceof Number number && Double.isFinite(number.doubleValue());
    }

    /** As JSON, but a string has no quotes. */
    static String text(Object value) {
        if (value instanceof Map || value instanceof List) {
            return json(value);
        }
        if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        }
        if (value instanceof ByteBuffer bytes) {
            return Base64.getEncoder().encodeToString(bytes.array());
        }
        return value instanceof LocalTime time ? DateTimeFormatter.ISO_LOCAL_TIME.format(time) : value.toString();
    }
}

package io.weir.sql.query;

import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** The values of an answer as JSON, from which every format takes its text. Times are ISO 8601, and bytes base64. */
final class JsonValues {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
            .build();

    private JsonValues() {}

    static JsonNode of(@Nullable Object value, LogicalType type) {
        if (value == null) {
            return JSON.nullNode();
        }
        List<LogicalType> parts = type.getChildren();
        if (value instanceof Row row && type instanceof RowType fields) {
            ObjectNode object = JSON.objectNode();
            for (int index = 0; index < parts.size(); index++) {
                object.set(fields.getFields().get(index).getName(), of(row.getField(index), parts.get(index)));
            }
            return object;
        }
        if (value instanceof Map<?, ?> map) {
            // Flink keeps no order among a map's keys. A multiset has no type for its counts, and needs none.
            Map<String, JsonNode> entries = new TreeMap<>();
            map.forEach((key, item) -> entries.put(text(of(key, parts.get(0))), of(item, parts.get(parts.size() - 1))));
            return JSON.objectNode().setAll(entries);
        }
        if (value.getClass().isArray() && !(value instanceof byte[])) {
            ArrayNode array = JSON.arrayNode();
            for (int index = 0; index < Array.getLength(value); index++) {
                array.add(of(Array.get(value, index), parts.get(0)));
            }
            return array;
        }
        return scalar(value);
    }

    /** A string without its quotes, and anything else as JSON. */
    static String text(JsonNode value) {
        if (value instanceof DecimalNode) {
            return value.decimalValue().toPlainString();
        }
        return value.isContainerNode() ? json(value) : value.asText();
    }

    static String json(JsonNode value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static JsonNode scalar(Object value) {
        if (value instanceof Boolean flag) {
            return JSON.booleanNode(flag);
        }
        if (value instanceof BigDecimal decimal) {
            return new DecimalNode(decimal);
        }
        if (value instanceof Float number) {
            return JSON.numberNode(number);
        }
        if (value instanceof Double number) {
            return JSON.numberNode(number);
        }
        if (value instanceof Number number) {
            return JSON.numberNode(number.longValue());
        }
        if (value instanceof byte[] bytes) {
            return JSON.binaryNode(bytes);
        }
        // Their own text leaves out seconds that are zero.
        if (value instanceof LocalDateTime time) {
            return JSON.textNode(DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time));
        }
        return JSON.textNode(
                value instanceof LocalTime time ? DateTimeFormatter.ISO_LOCAL_TIME.format(time) : value.toString());
    }
}

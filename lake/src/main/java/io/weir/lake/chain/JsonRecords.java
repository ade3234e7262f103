package io.weir.lake.chain;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Optional;

/** Stores Java records as JSON objects with snake_case names, no nulls, and a leading {@code "format": 1}. */
public final class JsonRecords {
    private static final int FORMAT = 1;

    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .addModule(new JavaTimeModule())
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .defaultPropertyInclusion(
                    JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS, SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private JsonRecords() {}

    /** Equal records give equal bytes, which is how a create-only write recognises its own earlier attempt. */
    public static byte[] encode(Record record) {
        ObjectNode object = MAPPER.createObjectNode().put("format", FORMAT);
        object.setAll(MAPPER.<ObjectNode>valueToTree(record));
        return (object + "\n").getBytes(UTF_8);
    }

    public static <T extends Record> T decode(String path, byte[] bytes, Class<T> type) throws IOException {
        try {
            JsonNode object = MAPPER.readTree(bytes);
            CorruptLakeException.checkFormat(path, object.path("format").asInt(), FORMAT);
            return MAPPER.treeToValue(object, type);
        } catch (JsonProcessingException e) {
            throw new CorruptLakeException(path, "is damaged: " + e.getOriginalMessage());
        }
    }

    public static <T extends Record> Optional<T> read(Store store, String path, Class<T> type) throws IOException {
        Optional<byte[]> bytes = store.read(path);
        return bytes.isEmpty() ? Optional.empty() : Optional.of(decode(path, bytes.get(), type));
    }
}

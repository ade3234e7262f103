package io.weir.lake.chain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.filter.FilteringParserDelegate;
import com.fasterxml.jackson.core.filter.JsonPointerBasedFilter;
import com.fasterxml.jackson.core.filter.TokenFilter;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.message.Crc32c;
import io.weir.lake.store.Store;
import java.io.CharConversionException;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Stores Java records as JSON objects with snake_case names, no nulls, and a leading {@code "format"}. */
public final class JsonRecords {
    private static final Pattern CHECKSUM = Pattern.compile(",\"crc32c\":\"(.{8})\"}\n", Pattern.DOTALL);
    private static final int CHECKSUM_BYTES = 22;
    private static final TokenFilter FORMAT_FIELD = new JsonPointerBasedFilter("/format");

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
        String fields;
        try {
            fields = MAPPER.writeValueAsString(record);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
        int format = record instanceof Versioned versioned ? versioned.formatNeeded() : formatOf(record.getClass());
        String open =
                "{\"format\":" + format + (fields.length() > 2 ? "," : "") + fields.substring(1, fields.length() - 1);
        if (record.getClass().isAnnotationPresent(Checksummed.class)) {
            byte[] checked = open.getBytes(UTF_8);
            open += ",\"crc32c\":\"" + checksum(checked, checked.length) + "\"";
        }
        return (open + "}\n").getBytes(UTF_8);
    }

    private static int formatOf(Class<?> type) {
        Checksummed marked = type.getAnnotation(Checksummed.class);
        return marked == null ? 1 : marked.format();
    }

    private static String checksum(byte[] bytes, int length) {
        return HexFormat.of().toHexDigits(Crc32c.of(bytes, 0, length));
    }

    public static <T extends Record> T decode(String path, byte[] bytes, Class<T> type) throws IOException {
        int checked = Math.max(0, bytes.length - CHECKSUM_BYTES);
        Matcher stored = CHECKSUM.matcher(new String(bytes, checked, bytes.length - checked, ISO_8859_1));
        if (bytes.length == 0 || (stored.matches() && !stored.group(1).equals(checksum(bytes, checked)))) {
            throw new CorruptLakeException(path, bytes.length == 0 ? "is empty" : "does not match its checksum");
        }
        try {
            CorruptLakeException.checkFormat(path, storedFormat(path, bytes), formatOf(type));
            return MAPPER.readValue(bytes, type);
        } catch (JsonProcessingException e) {
            throw new CorruptLakeException(path, "is damaged: " + e.getOriginalMessage());
        } catch (CharConversionException e) {
            throw new CorruptLakeException(path, "is damaged: it is not text");
        }
    }

    /** It comes first, so this reads next to nothing. */
    private static int storedFormat(String path, byte[] bytes) throws IOException {
        try (JsonParser in = new FilteringParserDelegate(
                MAPPER.createParser(bytes), FORMAT_FIELD, TokenFilter.Inclusion.ONLY_INCLUDE_ALL, false)) {
            if (in.nextToken() != JsonToken.VALUE_NUMBER_INT) {
                throw new CorruptLakeException(path, "is damaged: it has no format");
            }
            return in.getIntValue();
        }
    }

    public static <T extends Record> Optional<T> read(Store store, String path, Class<T> type) throws IOException {
        Optional<byte[]> bytes = store.read(path);
        return bytes.isEmpty() ? Optional.empty() : Optional.of(decode(path, bytes.get(), type));
    }

    /** Whether two texts differ at most in spelling. */
    public static boolean sameJson(byte[] one, byte[] other) {
        try {
            return Arrays.equals(one, other) || MAPPER.readTree(one).equals(MAPPER.readTree(other));
        } catch (IOException damaged) {
            return false;
        }
    }
}

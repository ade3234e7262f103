package io.weir.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The first lines of what clicks.py prints, in memory, and used round and round. */
final class Events {
    private static final String BEFORE_KEY = "\"user\":{\"id\":";

    /** An event ends with the 16 digits of its trace, which no view reads, and then a quote and a brace. */
    private static final int TRACE_DIGITS = 16;

    private static final int AFTER_TRACE = 2;

    private final List<byte[]> payloads = new ArrayList<>();
    private final List<byte[]> keys = new ArrayList<>();
    private final Map<Path, List<byte[]>> framed = new HashMap<>();

    Events(Path file, int count) throws IOException {
        try (Stream<String> lines = Files.lines(file, ISO_8859_1)) {
            lines.limit(count).forEach(line -> {
                int key = line.indexOf(BEFORE_KEY) + BEFORE_KEY.length();
                keys.add(line.substring(key, line.indexOf(',', key)).getBytes(ISO_8859_1));
                payloads.add(line.getBytes(ISO_8859_1));
            });
        }
    }

    /** All the payloads, as that schema has them. They are made once. */
    List<byte[]> framedBy(Path schemaFile) throws IOException {
        if (!framed.containsKey(schemaFile)) {
            framed.put(
                    schemaFile,
                    payloads.stream()
                            .map(FramedEvents.of(schemaFile).asFunction())
                            .toList());
        }
        return requireNonNull(framed.get(schemaFile));
    }

    byte[] key(long sequence) {
        return keys.get((int) (sequence % keys.size()));
    }

    byte[] payload(long sequence) {
        return payloads.get((int) (sequence % payloads.size()));
    }

    /** A copy with the sequence number as its trace. */
    byte[] numbered(long sequence) {
        byte[] payload = payload(sequence).clone();
        byte[] digits = HexFormat.of().toHexDigits(sequence).getBytes(ISO_8859_1);
        System.arraycopy(digits, 0, payload, payload.length - AFTER_TRACE - TRACE_DIGITS, TRACE_DIGITS);
        return payload;
    }

    static long sequenceOf(byte[] numbered) {
        return HexFormat.fromHexDigitsToLong(
                new String(numbered, numbered.length - AFTER_TRACE - TRACE_DIGITS, TRACE_DIGITS, ISO_8859_1));
    }
}

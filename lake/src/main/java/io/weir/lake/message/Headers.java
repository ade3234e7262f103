package io.weir.lake.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A message's headers as bytes: for each, in order of name, a u32 size and UTF-8 for the name and then the value. */
public final class Headers {
    private static final byte[] NONE = {};

    private Headers() {}

    public static byte[] encode(Map<String, String> headers) {
        if (headers.isEmpty()) {
            return NONE;
        }
        List<byte[]> texts = new ArrayList<>();
        new TreeMap<>(headers).forEach((name, value) -> {
            texts.add(name.getBytes(UTF_8));
            texts.add(value.getBytes(UTF_8));
        });
        ByteBuffer out = LittleEndian.wrap(
                new byte
                        [texts.stream()
                                .mapToInt(text -> Integer.BYTES + text.length)
                                .sum()]);
        texts.forEach(text -> out.putInt(text.length).put(text));
        return out.array();
    }

    public static Map<String, String> decode(byte[] bytes, int start, int length) {
        if (length == 0) {
            return Map.of();
        }
        Map<String, String> headers = new LinkedHashMap<>();
        ByteBuffer in = LittleEndian.wrap(bytes).position(start).limit(start + length);
        while (in.hasRemaining()) {
            headers.put(text(in), text(in));
        }
        return headers;
    }

    private static String text(ByteBuffer in) {
        byte[] text = new byte[in.getInt()];
        in.get(text);
        return new String(text, UTF_8);
    }
}

package io.weir.views.json;

import java.util.HexFormat;

/** Decodes the escapes of a valid JSON string to UTF-8. A surrogate without its pair becomes U+FFFD. */
final class Unescaper {
    private static final int KEPT_BYTES = 1 << 16;
    private static final int ESCAPE_LENGTH = 6;

    private byte[] out = {};
    private int length;

    /** Points the slice at the decoded text, which lasts until the next call. */
    Slice decode(Slice text) {
        byte[] bytes = text.bytes();
        int end = text.end();
        if (out.length < text.length() || out.length > Math.max(KEPT_BYTES, 2L * text.length())) {
            out = new byte[Math.max(256, text.length())];
        }
        length = 0;
        int at = text.start();
        while (at < end) {
            if (bytes[at] != '\\') {
                put(bytes[at++]);
            } else if (bytes[at + 1] != 'u') {
                put("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(bytes[at + 1])));
                at += 2;
            } else {
                char unit = unit(bytes, at);
                at += ESCAPE_LENGTH;
                boolean more = at < end && bytes[at] == '\\' && bytes[at + 1] == 'u';
                if (more && Character.isSurrogatePair(unit, unit(bytes, at))) {
                    putCodePoint(Character.toCodePoint(unit, unit(bytes, at)));
                    at += ESCAPE_LENGTH;
                } else {
                    putCodePoint(Character.isSurrogate(unit) ? 0xFFFD : unit);
                }
            }
        }
        return text.set(out, 0, length);
    }

    private static char unit(byte[] bytes, int backslash) {
        int unit = 0;
        for (int at = backslash + 2; at < backslash + ESCAPE_LENGTH; at++) {
            unit = (unit << 4) | HexFormat.fromHexDigit(bytes[at]);
        }
        return (char) unit;
    }

    private void putCodePoint(int codePoint) {
        if (codePoint < 0x80) {
            put(codePoint);
            return;
        }
        int following = codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
        put((0xFF80 >> following) | (codePoint >> (6 * following)));
        while (following-- > 0) {
            put(0x80 | ((codePoint >> (6 * following)) & 0x3F));
        }
    }

    private void put(int value) {
        out[length++] = (byte) value;
    }
}

package io.weir.views.convert;

import io.weir.views.json.JsonKind;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;

/** Bytes that are written as text. */
public final class BinaryText {
    private static final List<String> BASE64 = List.of("base64");

    private BinaryText() {}

    /** Throws {@link MismatchException} if it is not base64. */
    public static byte[] base64(Slice text) {
        return read(BASE64, text);
    }

    /** By the first format that fits, or as base64 if there is none. */
    static byte[] read(List<String> formats, Slice text) {
        List<String> tried = formats.isEmpty() ? BASE64 : formats;
        for (String format : tried) {
            try {
                return format.equals(FormatFamily.HEX) ? fromHex(text.toString()) : fromBase64(text.toString());
            } catch (IllegalArgumentException e) {
                // The next may fit.
            }
        }
        throw new MismatchException("expected bytes in " + String.join(" or ", tried) + ", found "
                + Converter.describe(JsonKind.STRING, text));
    }

    private static byte[] fromHex(String text) {
        boolean prefixed = text.regionMatches(true, 0, "0x", 0, 2) || text.startsWith("\\x");
        return HexFormat.of().parseHex(prefixed ? text.substring(2) : text);
    }

    private static byte[] fromBase64(String text) {
        // MIME breaks its lines, and the alphabet for URLs has two other characters.
        String encoded = text.replace("\r", "").replace("\n", "");
        boolean forUrls = encoded.contains("-") || encoded.contains("_");
        return (forUrls ? Base64.getUrlDecoder() : Base64.getDecoder()).decode(encoded);
    }
}

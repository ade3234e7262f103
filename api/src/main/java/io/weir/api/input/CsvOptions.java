package io.weir.api.input;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a CSV input.
 *
 * @param delimiter null if it is to be found
 * @param encoding of text that has no byte order mark
 * @param headerLine from 1, or 0 if it is to be found
 * @param names a header that differs from one of these only in case or spaces gets that name
 */
public record CsvOptions(@Nullable Character delimiter, Charset encoding, int headerLine, List<String> names) {
    /**
     * From a user's words, each of which may be absent.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static CsvOptions parse(
            @Nullable String delimiter, @Nullable String encoding, @Nullable String headerLine, List<String> names) {
        if (headerLine != null && !headerLine.matches("[1-9]\\d{0,5}")) {
            throw new IllegalArgumentException("the header's line must be a number from 1 to 999999");
        }
        return new CsvOptions(
                delimiter == null ? null : delimiter(delimiter),
                encoding == null ? StandardCharsets.UTF_8 : charset(encoding),
                headerLine == null ? 0 : Integer.parseInt(headerLine),
                names);
    }

    private static Character delimiter(String text) {
        String character = switch (text) {
            case "tab", "\\t" -> "\t";
            case "comma" -> ",";
            case "semicolon" -> ";";
            default -> text;
        };
        if (character.length() != 1 || "\"\r\n".contains(character)) {
            throw new IllegalArgumentException(
                    "the delimiter must be comma, semicolon, tab, or one character that is no quote or line break");
        }
        return character.charAt(0);
    }

    private static Charset charset(String name) {
        try {
            return Charset.forName(name);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "unknown encoding \"" + name + "\"; use a name such as utf-8, windows-1252, shift_jis or utf-16le",
                    e);
        }
    }
}

package io.weir.sql.query;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * SQL text, cut at the semicolons that are in no quotes or comments.
 *
 * @param complete the statements that have their semicolon, without it
 * @param rest what follows them, or empty if that is only space and comments
 */
public record Statements(List<String> complete, String rest) {
    public static Statements split(String text) {
        List<String> complete = new ArrayList<>();
        int start = -1;
        for (int at = 0; at < text.length(); ) {
            char next = text.charAt(at);
            if (text.startsWith("--", at)) {
                at = after(text, "\n", at);
            } else if (text.startsWith("/*", at) && text.indexOf("*/", at + 2) >= 0) {
                at = after(text, "*/", at + 2);
            } else if (next == ';') {
                if (start >= 0) {
                    complete.add(text.substring(start, at).strip());
                }
                start = -1;
                at++;
            } else if (Character.isWhitespace(next) || next == '\uFEFF') {
                at++;
            } else {
                start = start < 0 ? at : start;
                if (text.startsWith("/*", at)) {
                    break;
                }
                at = "'`\"".indexOf(next) >= 0 ? after(text, String.valueOf(next), at + 1) : at + 1;
            }
        }
        return new Statements(complete, start < 0 ? "" : text.substring(start));
    }

    /** The last statement needs no semicolon. */
    public List<String> all() {
        return rest.isEmpty()
                ? complete
                : Stream.concat(complete.stream(), Stream.of(rest.strip())).toList();
    }

    private static int after(String text, String end, int from) {
        int found = text.indexOf(end, from);
        return found < 0 ? text.length() : found + end.length();
    }
}

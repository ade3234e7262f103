package io.weir.views.text;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;
import java.util.regex.Pattern;

/** How the fields of RFC 4180 are written. NULL is an empty field, and the empty string is {@code ""}. */
public enum CsvStyle {
    PLAIN,
    /** Text that a spreadsheet would run as a formula is led by an apostrophe. */
    SPREADSHEET;

    /** Some spreadsheets take the full-width signs too. */
    private static final Pattern FORMULA = Pattern.compile("[\\t\\r\\n]|[\\s\\h]*[-=+@－＝＋＠]");

    /** For anything but a finite number, which needs neither quotes nor a guard. */
    public String field(String text) {
        String safe = this == SPREADSHEET && FORMULA.matcher(text).lookingAt() ? "'" + text : text;
        // A spreadsheet may also split at a semicolon or a tab.
        String special = this == SPREADSHEET ? ",\"\r\n;\t" : ",\"\r\n";
        boolean bare = !safe.isEmpty() && safe.chars().noneMatch(character -> special.indexOf(character) >= 0);
        return bare ? safe : '"' + safe.replace("\"", "\"\"") + '"';
    }

    @JsonValue
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}

package io.weir.views.json;

import java.util.regex.Pattern;

/** Why one message cannot be taken. It is an ordinary outcome, so it has no stack trace. */
public final class MismatchException extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int LONGEST_SHOWN = 80;
    private static final Pattern VALUES =
            Pattern.compile("\".*\"|(?<!\\w)'.*'|(?<![\\w(,])-?\\d[\\w.:+-]*", Pattern.DOTALL);

    private final String reason;
    private final String column;
    private final String part;

    public MismatchException(String reason) {
        this(reason, "", "");
    }

    private MismatchException(String reason, String column, String part) {
        super(reason, null, false, false);
        this.reason = reason;
        this.column = column;
        this.part = part;
    }

    /** Cuts a message's own text to a length that suits a reason. */
    public static String excerpt(String text) {
        return text.codePointCount(0, text.length()) <= LONGEST_SHOWN
                ? text
                : text.substring(0, text.offsetByCodePoints(0, LONGEST_SHOWN)) + "...";
    }

    /** A reason without what it may quote of a message: quoted text, and numbers. */
    public static String withoutValues(String reason) {
        return VALUES.matcher(reason).replaceAll("…");
    }

    /** As seen from the enclosing value. A step is {@code .name} or {@code [2]}. */
    public MismatchException within(String step) {
        return new MismatchException(reason, column, step + part);
    }

    /** Blames a column, unless one that it was computed from is blamed already. */
    public MismatchException inColumn(String name) {
        return column.isEmpty() ? new MismatchException(reason, name, part) : this;
    }

    /** Says which element of an exploded message is at fault. */
    public MismatchException inElement(int index) {
        return new MismatchException(reason + " (element " + index + ")", column, part);
    }

    public String reason() {
        return reason;
    }

    /** Empty if no one column is at fault. */
    public String column() {
        return column;
    }

    /** The column and the part of it, such as {@code items[2].sku}. */
    public String field() {
        return column + part;
    }

    /** The reason, led by the field if that says more than the column. */
    public String detail() {
        return part.isEmpty() ? reason : field() + ": " + reason;
    }
}

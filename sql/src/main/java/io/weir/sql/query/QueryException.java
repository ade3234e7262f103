package io.weir.sql.query;

import java.io.IOException;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.runtime.client.JobExecutionException;

/** A statement failed. The message is for the user, without what Flink wraps around it. */
public final class QueryException extends Exception {
    private static final long serialVersionUID = 1;
    private static final Pattern UNEXPECTED = Pattern.compile(
            "^(?:Encountered|Incorrect syntax near the keyword) [\"'](.*?)[\"'] at (line \\d+, column \\d+)",
            Pattern.DOTALL);
    private static final int MAX_LENGTH = 400;

    private final boolean wrongStatement;

    private QueryException(String message, Throwable cause, boolean wrongStatement) {
        super(message, cause);
        this.wrongStatement = wrongStatement;
    }

    /** Whether it was refused as written, rather than failing on the data or the lake. */
    public boolean wrongStatement() {
        return wrongStatement;
    }

    static QueryException wrong(String message, Throwable cause) {
        return new QueryException(message, cause, true);
    }

    static QueryException of(Throwable failure) {
        boolean ran = false;
        String message = failure.toString();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            ran |= cause instanceof JobExecutionException || cause instanceof IOException;
            String text = Objects.requireNonNullElse(cause.getMessage(), "").strip();
            Matcher syntax = UNEXPECTED.matcher(text);
            if (syntax.find()) {
                return wrong(syntaxError(syntax.group(1), syntax.group(2)), failure);
            }
            if (text.startsWith("From line ") || text.startsWith("At line ")) {
                return wrong(firstLine(text.replaceFirst("^\\w+ (line \\d+, column \\d+)[^:]*", "$1")), failure);
            }
            message = text.isEmpty() ? message : text;
        }
        return new QueryException(firstLine(message), failure, !ran);
    }

    private static String syntaxError(String found, String place) {
        if (found.endsWith("<EOF>")) {
            return place + ": the statement ends too early";
        }
        return place + ": unexpected \"" + firstLine(found) + "\""
                + (found.matches(".*[A-Za-z_]") ? "; a name that is also a SQL keyword needs `backticks`" : "");
    }

    private static String firstLine(String text) {
        String line = text.lines().findFirst().orElse("");
        return line.length() > MAX_LENGTH ? line.substring(0, MAX_LENGTH) + "..." : line;
    }
}

package io.weir.lake.layout;

import java.util.Locale;
import java.util.regex.Pattern;

/** The rules for a topic's name, which is also the name of a folder and of a SQL database. */
public final class TopicName {
    private static final int MAX_LENGTH = 200;
    private static final Pattern ALLOWED = Pattern.compile("[A-Za-z0-9_.-]{1," + MAX_LENGTH + "}");

    private TopicName() {}

    public static boolean isValid(String name) {
        return ALLOWED.matcher(name).matches() && !name.startsWith(".");
    }

    /** Returns the name, or throws {@link IllegalArgumentException} with a message for the user. */
    public static String check(String name) {
        if (!isValid(name)) {
            String shown = name.length() > MAX_LENGTH ? name.substring(0, MAX_LENGTH) + "..." : name;
            throw new IllegalArgumentException("\"" + shown.replaceAll("\\p{Cntrl}", "?")
                    + "\" is not a topic name: use 1 to " + MAX_LENGTH
                    + " letters, digits, '_', '-' and '.', and do not start with '.'");
        }
        return name;
    }

    /** Two topics may not share this. */
    public static String inSql(String name) {
        return name.toLowerCase(Locale.ROOT).replace('-', '_').replace('.', '_');
    }
}

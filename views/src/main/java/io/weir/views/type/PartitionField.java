package io.weir.views.type;

import io.weir.views.yaml.Spelling;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One level of a table's folders. */
public record PartitionField(Transform transform, String column) implements Serializable {
    private static final Pattern CALL = Pattern.compile("(\\w+) *\\( *(.*?) *\\)");
    private static final List<String> FUNCTIONS = List.of("year", "month", "day", "hour");

    /** Reads {@code country} or {@code day(placed)}. Throws {@link IllegalArgumentException} for the user. */
    public static PartitionField parse(String text) {
        Matcher call = CALL.matcher(text.strip());
        if (!call.matches()) {
            return new PartitionField(Transform.IDENTITY, text.strip());
        }
        if (!FUNCTIONS.contains(call.group(1).toLowerCase(Locale.ROOT))) {
            throw new IllegalArgumentException(
                    "unknown function \"" + call.group(1) + "\"" + Spelling.hint(call.group(1), FUNCTIONS));
        }
        return new PartitionField(Transform.valueOf(call.group(1).toUpperCase(Locale.ROOT)), call.group(2));
    }

    /** What {@link #parse} reads. */
    public String text() {
        return transform == Transform.IDENTITY
                ? column
                : transform.name().toLowerCase(Locale.ROOT) + "(" + column + ")";
    }

    /**
     * The part of the folder's name before the equals sign, such as {@code country} or {@code placed_day}. Engines skip
     * folders that start with an underscore, so {@code day(_ingested_at)} gives {@code ingested_at_day}.
     */
    public String name() {
        return transform == Transform.IDENTITY
                ? column
                : column.replaceFirst("^_+", "") + "_" + transform.name().toLowerCase(Locale.ROOT);
    }

    /** What is taken of the column's value. Times are taken in UTC. */
    public enum Transform {
        IDENTITY,
        YEAR,
        MONTH,
        DAY,
        HOUR
    }
}

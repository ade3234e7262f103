package io.weir.views.type;

import java.util.Locale;

/** One level of a table's folders. */
public record PartitionField(Transform transform, String column) {
    /** The part of the folder's name before the equals sign, such as {@code country} or {@code placed_day}. */
    public String name() {
        return transform == Transform.IDENTITY
                ? column
                : column + "_" + transform.name().toLowerCase(Locale.ROOT);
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

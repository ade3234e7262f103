package io.weir.views.type;

import com.fasterxml.jackson.annotation.JsonValue;
import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a view's table gets one row for each key. Rows are ordered by {@code orderBy}, and then by ingest time, partition, offset
 * and index. One whose {@code orderBy} is NULL loses to any that has a value.
 *
 * @param deleteWhen the view has its outcome for each row in the column {@link #DELETE}
 * @param withinSeconds a row that is ingested longer than this after the key's last starts the key anew, beside its old row
 */
public record Unique(
        List<String> by,
        Keep keep,
        @Nullable String orderBy,
        @Nullable String deleteWhen,
        @Nullable Long withinSeconds) implements Serializable {
    public static final String DELETE = "_delete";

    /** The index has a fixed room for each key. This takes an ISO 8601 time, a UUID or a ULID. */
    public static final int MAX_ORDER_TEXT_BYTES = 39;

    /** The columns that order the rows of a key, in turn. */
    public List<Field> order(List<Field> columns) {
        return named(
                columns,
                Stream.concat(
                        Stream.ofNullable(orderBy),
                        Stream.of(Table.INGESTED_AT, Table.PARTITION, Table.OFFSET, Table.INDEX)
                                .map(Field::name)));
    }

    public List<Field> key(List<Field> columns) {
        return named(columns, by.stream());
    }

    /** All that it takes to choose a key's row. */
    public List<Field> needed(List<Field> columns) {
        return Stream.of(
                        key(columns),
                        order(columns),
                        named(columns, deleteWhen == null ? Stream.empty() : Stream.of(DELETE)))
                .flatMap(List::stream)
                .distinct()
                .toList();
    }

    /** The columns of the table, among those of the view's files. */
    public List<Field> shown(List<Field> columns) {
        return columns.stream()
                .filter(column -> deleteWhen == null || !column.name().equals(DELETE))
                .toList();
    }

    public long withinMicros() {
        return withinSeconds == null ? Long.MAX_VALUE : TimeUnit.SECONDS.toMicros(withinSeconds);
    }

    private static List<Field> named(List<Field> columns, Stream<String> names) {
        return names.flatMap(
                        name -> columns.stream().filter(column -> column.name().equals(name)))
                .toList();
    }

    /** Which end of the order wins. */
    public enum Keep {
        FIRST,
        LAST;

        @JsonValue
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}

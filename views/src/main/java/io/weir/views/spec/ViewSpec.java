package io.weir.views.spec;

import com.fasterxml.jackson.annotation.JsonValue;
import io.weir.views.json.JsonPath;
import io.weir.views.text.CsvStyle;
import io.weir.views.type.EventTime;
import io.weir.views.type.Field;
import io.weir.views.type.PartitionField;
import io.weir.views.type.Table;
import io.weir.views.type.Unique;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One version of a view.
 *
 * @param active whether new messages go to it
 * @param optionalIds {@code not null} fields that earlier files lack, and that the table so has as nullable
 * @param sortBy the columns by which merged files are sorted, if they are
 * @param backfill present, and true, if Weir fills it by itself. Meanwhile the version before stays active
 * @param keys present if it follows its payloads' schemas: by the dotted path of each column and part, what goes into it
 */
public record ViewSpec(
        String name,
        int version,
        Origin origin,
        boolean active,
        FailurePolicy policy,
        @Nullable List<ParseSpec> parse,
        @Nullable Explode explode,
        List<ColumnSpec> columns,
        @Nullable String where,
        List<String> partitionBy,
        List<Integer> optionalIds,
        @Nullable List<String> sortBy,
        @Nullable CsvStyle csv,
        @Nullable EventTime eventTime,
        @Nullable Boolean backfill,
        @Nullable Unique unique,
        @Nullable Map<String, List<String>> keys) {
    /** The name of the view that a schema gives. */
    public static final String RECORDS = "records";

    /** Lower ids belong to the columns that Weir adds. */
    static final int FIRST_ID = 5;

    /** The view of a schema. */
    public static ViewSpec records(int version, Origin origin, List<ColumnSpec> columns) {
        return records(version, origin, columns, null);
    }

    /** The view of the payloads' own schemas. Nobody is there to backfill it, so it fills itself. */
    public static ViewSpec following(int version, List<ColumnSpec> columns, Map<String, List<String>> keys) {
        return records(version, Origin.PAYLOAD, columns, keys);
    }

    private static ViewSpec records(
            int version, Origin origin, List<ColumnSpec> columns, @Nullable Map<String, List<String>> keys) {
        return new ViewSpec(
                        RECORDS,
                        version,
                        origin,
                        true,
                        FailurePolicy.DEFAULTS,
                        null,
                        null,
                        columns,
                        null,
                        List.of(),
                        List.of(),
                        null,
                        null,
                        null,
                        keys == null ? null : true,
                        null,
                        keys)
                .numbered();
    }

    /** With field ids as a new table gets them. */
    public ViewSpec numbered() {
        AtomicInteger next = new AtomicInteger(FIRST_ID);
        return withColumns(
                columns.stream()
                        .map(column -> column.with(column.field().map(part -> part.withId(next.getAndIncrement()))))
                        .toList(),
                List.of());
    }

    public boolean fillsItself() {
        return backfill != null;
    }

    /** Whether it is an earlier version of the other. */
    public boolean precedes(ViewSpec other) {
        return name.equals(other.name) && version < other.version;
    }

    public List<ParseSpec> parseSteps() {
        return Objects.requireNonNullElse(parse, List.of());
    }

    public List<Explode.Level> explodeLevels() {
        return explode == null ? List.of() : explode.levels();
    }

    /** Every path that it reads. */
    public Stream<JsonPath> paths() {
        return Stream.of(
                        parseSteps().stream().map(ParseSpec::path),
                        explodeLevels().stream().map(Explode.Level::path),
                        columns.stream().flatMap(column -> Stream.ofNullable(column.path())))
                .flatMap(paths -> paths.map(JsonPath::parse));
    }

    /** The columns that Weir adds after the view's own. */
    public List<Field> addedColumns() {
        return explode == null
                ? List.of(Table.PARTITION, Table.OFFSET, Table.INGESTED_AT)
                : List.of(Table.PARTITION, Table.OFFSET, Table.INGESTED_AT, Table.INDEX);
    }

    public Table table() {
        Stream<Field> own = columns.stream()
                .filter(column -> !column.helper())
                .map(column -> column.field()
                        .map(part -> optionalIds.contains(part.id())
                                ? new Field(part.id(), part.name(), part.type(), false)
                                : part));
        return new Table(
                name,
                version,
                Stream.concat(own, addedColumns().stream()).toList(),
                partitionBy.stream().map(PartitionField::parse).toList(),
                Objects.requireNonNullElse(sortBy, List.of()),
                eventTime,
                unique);
    }

    ViewSpec withColumns(List<ColumnSpec> newColumns, List<Integer> newOptionalIds) {
        return new ViewSpec(
                name,
                version,
                origin,
                active,
                policy,
                parse,
                explode,
                newColumns,
                where,
                partitionBy,
                newOptionalIds,
                sortBy,
                csv,
                eventTime,
                backfill,
                unique,
                keys);
    }

    public ViewSpec withActive(boolean nowActive) {
        return new ViewSpec(
                name,
                version,
                origin,
                nowActive,
                policy,
                parse,
                explode,
                columns,
                where,
                partitionBy,
                optionalIds,
                sortBy,
                csv,
                eventTime,
                backfill,
                unique,
                keys);
    }

    /** Where a view comes from. */
    public enum Origin {
        /** The {@code views} of the configuration. */
        VIEW,
        /** The {@code schema} of the configuration. */
        SCHEMA,
        /** A schema that a publisher brought, or added to. */
        CLIENT,
        /** The Avro or Protobuf schemas of the payloads. */
        PAYLOAD;

        @JsonValue
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}

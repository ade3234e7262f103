package io.weir.sql.ddl;

import io.weir.lake.store.StoreLocation;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Views over ClickHouse's {@code file} and {@code s3} table functions. */
record ClickHouseDialect(StoreLocation lake) implements Dialect {
    @Override
    public String name(String name) {
        return Dialect.escaped(name, "`");
    }

    /** Lists, maps and tuples cannot be NULL in ClickHouse, and are read as empty. */
    @Override
    public String type(Type type) {
        if (type instanceof Type.Row row) {
            return "Tuple(" + fields(row.fields(), ", ") + ")";
        }
        if (type instanceof Type.ListOf list) {
            return "Array(" + type(list.element().type()) + ")";
        }
        if (type instanceof Type.MapOf map) {
            return "Map(String, " + type(map.value().type()) + ")";
        }
        if (type instanceof Type.Decimal decimal) {
            return "Nullable(Decimal(" + decimal.precision() + ", " + decimal.scale() + "))";
        }
        String scalar = switch ((Type.Scalar) type) {
            case BOOLEAN -> "Bool";
            case INT -> "Int32";
            case LONG -> "Int64";
            case FLOAT -> "Float32";
            case DOUBLE -> "Float64";
            case STRING, JSON, BYTES -> "String";
            case DATE -> "Date32";
            case TIME, TIMESTAMP -> "DateTime64(6, 'UTC')";
        };
        return "Nullable(" + scalar + ")";
    }

    @Override
    public String createDatabase(String database) {
        return "CREATE DATABASE IF NOT EXISTS " + name(database) + ";\n";
    }

    @Override
    public boolean attachesEmpty() {
        return true;
    }

    @Override
    public String attach(ExternalTable external) {
        List<Field> columns = external.table().columns();
        String dated = columns.stream()
                .filter(ClickHouseDialect::hasDate)
                .map(column -> daysToDates(name(column.name()), column, 1) + " AS " + name(column.name()))
                .collect(Collectors.joining(", "));
        String glob =
                external.table().partitioning().stream().map(level -> "/*").collect(Collectors.joining())
                        + "/*.parquet";
        String endpoint =
                lake instanceof StoreLocation.Bucket bucket ? bucket.settings().endpoint() : null;
        String folder = endpoint == null
                ? external.path()
                : endpoint.replaceFirst("/$", "") + external.path().substring("s3:/".length());
        return "CREATE OR REPLACE VIEW " + name(external) + " AS\nSELECT *"
                + (dated.isEmpty() ? "" : " REPLACE (" + dated + ")") + " FROM " + (external.isLocal() ? "file" : "s3")
                + "(" + Dialect.escaped(folder + glob, "'") + ", 'Parquet',\n  "
                + Dialect.escaped(
                        fields(
                                columns.stream()
                                        .map(ClickHouseDialect::withDaysForDates)
                                        .toList(),
                                ", "),
                        "'")
                + ")\nSETTINGS use_hive_partitioning = 0;\n";
    }

    private static boolean hasDate(Field field) {
        return field.flatten().stream().anyMatch(part -> part.type() == Type.Scalar.DATE);
    }

    /** Its Parquet reader fails the query at a date outside 1900 to 2299, though its arithmetic has no such bound. */
    private static Field withDaysForDates(Field field) {
        return field.map(part -> part.type() == Type.Scalar.DATE
                ? new Field(part.id(), part.name(), Type.Scalar.INT, part.required())
                : part);
    }

    private String daysToDates(String value, Field field, int depth) {
        if (!hasDate(field)) {
            return value;
        }
        String item = "_item" + depth;
        if (field.type() instanceof Type.ListOf list) {
            return "arrayMap(" + item + " -> " + daysToDates(item, list.element(), depth + 1) + ", " + value + ")";
        }
        if (field.type() instanceof Type.MapOf map) {
            return "mapFromArrays(mapKeys(" + value + "), arrayMap(" + item + " -> "
                    + daysToDates(item, map.value(), depth + 1) + ", mapValues(" + value + ")))";
        }
        if (field.type() instanceof Type.Row row) {
            String parts = IntStream.range(0, row.fields().size())
                    .mapToObj(index -> daysToDates(
                            "tupleElement(" + value + ", " + (index + 1) + ")",
                            row.fields().get(index),
                            depth))
                    .collect(Collectors.joining(", "));
            return "CAST(tuple(" + parts + "), " + Dialect.escaped(type(row), "'") + ")";
        }
        return "toDate32('1970-01-01') + " + value;
    }
}

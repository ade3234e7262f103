package io.weir.sql.ddl;

import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** External tables for the Hive connector of Trino, or of Presto, which differs only in its timestamps. */
record TrinoDialect(String engine, String timestamp) implements Dialect {
    static final Dialect TRINO = new TrinoDialect("Trino", "timestamp(6)");
    static final Dialect PRESTO = new TrinoDialect("Presto", "timestamp");

    @Override
    public String name(String name) {
        return Dialect.doubled(name, "\"");
    }

    @Override
    public String type(Type type) {
        if (type instanceof Type.Row row) {
            return "row(" + fields(row.fields(), ", ") + ")";
        }
        if (type instanceof Type.ListOf list) {
            return "array(" + type(list.element().type()) + ")";
        }
        if (type instanceof Type.MapOf map) {
            return "map(varchar, " + type(map.value().type()) + ")";
        }
        if (type instanceof Type.Decimal decimal) {
            return "decimal(" + decimal.precision() + "," + decimal.scale() + ")";
        }
        return switch ((Type.Scalar) type) {
            case BOOLEAN -> "boolean";
            case INT -> "integer";
            // Hive has no time of day, so it gets the microseconds since midnight.
            case LONG, TIME -> "bigint";
            case FLOAT -> "real";
            case DOUBLE -> "double";
            case STRING, JSON -> "varchar";
            case BYTES -> "varbinary";
            case DATE -> "date";
            case TIMESTAMP -> timestamp;
        };
    }

    @Override
    public String attach(ExternalTable external) {
        if (external.empty()) {
            return "-- " + external.name() + " has no files yet, and " + engine
                    + " refuses a folder that does not exist.\n";
        }
        List<Field> folders = external.folderColumns();
        String statements = "DROP TABLE IF EXISTS " + name(external) + ";\nCREATE TABLE " + name(external) + " (\n  "
                + fields(external.hiveColumns(), ",\n  ")
                + "\n) WITH (\n  format = 'PARQUET',\n  external_location = "
                + text(external.location());
        if (folders.isEmpty()) {
            return statements + "\n);\n";
        }
        return statements + ",\n  partitioned_by = ARRAY["
                + folders.stream()
                        .map(folder -> text(folder.name().toLowerCase(Locale.ROOT)))
                        .collect(Collectors.joining(", "))
                + "]\n);\nCALL system.sync_partition_metadata("
                + text(external.table().database()) + ", "
                + text(external.name()) + ", 'FULL', false);\n";
    }

    private static String text(String text) {
        return Dialect.doubled(text, "'");
    }
}

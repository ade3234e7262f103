package io.weir.sql.ddl;

import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.util.stream.Collectors;

/** Tables for Flink's own {@code filesystem} connector and {@code parquet} format. */
final class FlinkFilesDialect implements Dialect {
    @Override
    public String name(String name) {
        return Dialect.doubled(name, "`");
    }

    @Override
    public String type(Type type) {
        if (type instanceof Type.Row row) {
            return "ROW<" + fields(row.fields(), ", ") + ">";
        }
        if (type instanceof Type.ListOf list) {
            return "ARRAY<" + type(list.element().type()) + ">";
        }
        if (type instanceof Type.MapOf map) {
            return "MAP<STRING, " + type(map.value().type()) + ">";
        }
        if (type instanceof Type.Decimal decimal) {
            return "DECIMAL(" + decimal.precision() + "," + decimal.scale() + ")";
        }
        return switch ((Type.Scalar) type) {
            case BOOLEAN, INT, FLOAT, DOUBLE, STRING, BYTES, DATE -> type.toString();
            // The format reads no time in microseconds, and a timestamp only as a whole column.
            case LONG, TIME, TIMESTAMP -> "BIGINT";
            case JSON -> "STRING";
        };
    }

    @Override
    public String createDatabase(String database) {
        return "CREATE DATABASE IF NOT EXISTS " + name(database) + ";\n";
    }

    @Override
    public String attach(ExternalTable external) {
        if (external.empty()) {
            return "-- " + external.name() + " has no files yet, and Flink refuses a folder that does not exist.\n";
        }
        // The folders are not declared as partitions, since the files hold the true values.
        return "DROP TABLE IF EXISTS " + name(external) + ";\nCREATE TABLE " + name(external) + " (\n"
                + external.table().columns().stream().map(this::declaration).collect(Collectors.joining(",\n"))
                + "\n) WITH (\n  'connector' = 'filesystem',\n  'path' = " + Dialect.doubled(external.location(), "'")
                + ",\n  'format' = 'parquet',\n  'parquet.utc-timezone' = 'true',\n  'source.report-statistics' = 'NONE'\n);\n";
    }

    @Override
    public String createView(String name, String select) {
        return "DROP VIEW IF EXISTS " + name + ";\nCREATE VIEW " + name + " AS\n" + select + ";\n";
    }

    @Override
    public String plusSeconds(String timestamp, long seconds) {
        return "TIMESTAMPADD(SECOND, " + seconds + ", " + timestamp + ")";
    }

    private String declaration(Field column) {
        if (column.type() == Type.Scalar.TIMESTAMP) {
            return "  " + name(column.name()) + " TIMESTAMP_LTZ(6)";
        }
        boolean hasMicros = column.flatten().stream()
                .anyMatch(part -> part.type() == Type.Scalar.TIME || part.type() == Type.Scalar.TIMESTAMP);
        return "  " + name(column.name()) + " " + type(column.type())
                + (hasMicros ? " COMMENT 'times are microseconds since midnight, and timestamps since 1970'" : "");
    }
}

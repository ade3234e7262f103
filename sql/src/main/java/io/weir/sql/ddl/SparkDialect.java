package io.weir.sql.ddl;

import io.weir.views.type.Type;

/** External data source tables for Spark SQL. */
final class SparkDialect implements Dialect {
    @Override
    public String name(String name) {
        return Dialect.doubled(name, "`");
    }

    @Override
    public String type(Type type) {
        if (type instanceof Type.Row row) {
            return "STRUCT<" + fields(row.fields(), ", ") + ">";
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
            case BOOLEAN, INT, FLOAT, DOUBLE, STRING, DATE -> type.toString();
            // Spark has no time of day, so it gets the microseconds since midnight.
            case LONG, TIME -> "BIGINT";
            case JSON -> "STRING";
            case BYTES -> "BINARY";
            case TIMESTAMP -> "TIMESTAMP_LTZ";
        };
    }

    @Override
    public String attach(ExternalTable external) {
        if (external.empty()) {
            return "-- " + external.name() + " has no files yet, and Spark refuses a folder that does not exist.\n";
        }
        // The files hold the true values, while Spark's metastore refuses a folder for the empty string.
        return "DROP TABLE IF EXISTS " + name(external) + ";\nCREATE TABLE " + name(external) + " (\n  "
                + fields(external.table().columns(), ",\n  ")
                + "\n) USING parquet\nOPTIONS (recursiveFileLookup 'true')\nLOCATION "
                + Dialect.escaped(external.location().replaceFirst("^s3:", "s3a:"), "'") + ";\n";
    }
}

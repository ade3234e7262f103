package io.weir.sql.ddl;

import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.util.List;
import java.util.stream.Collectors;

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
    public String attach(Attachment attachment) {
        if (attachment.empty()) {
            return "-- " + attachment.name() + " has no files yet, and Spark refuses a folder that does not exist.\n";
        }
        List<Field> folders = attachment.folderColumns();
        String create = "DROP TABLE IF EXISTS " + name(attachment) + ";\nCREATE TABLE " + name(attachment) + " (\n  "
                + fields(attachment.hiveColumns(), ",\n  ") + "\n) USING parquet\n";
        String location =
                "LOCATION " + Dialect.escaped(attachment.location().replaceFirst("^s3:", "s3a:"), "'") + ";\n";
        if (folders.isEmpty()) {
            return create + location;
        }
        return create + "PARTITIONED BY ("
                + folders.stream().map(folder -> name(folder.name())).collect(Collectors.joining(", ")) + ")\n"
                + location + "REPAIR TABLE " + name(attachment) + ";\n";
    }
}

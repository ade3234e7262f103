package io.weir.sql.ddl;

import io.weir.lake.store.StoreLocation;
import io.weir.views.type.Type;
import java.util.stream.Collectors;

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
    public String attach(ExternalTable external) {
        String glob =
                external.table().partitioning().stream().map(level -> "/*").collect(Collectors.joining())
                        + "/*.parquet";
        String endpoint =
                lake instanceof StoreLocation.Bucket bucket ? bucket.settings().endpoint() : null;
        String folder = endpoint == null
                ? external.path()
                : endpoint.replaceFirst("/$", "") + external.path().substring("s3:/".length());
        return "CREATE OR REPLACE VIEW " + name(external) + " AS\nSELECT * FROM "
                + (external.isLocal() ? "file" : "s3")
                + "(" + Dialect.escaped(folder + glob, "'") + ", 'Parquet',\n  "
                + Dialect.escaped(fields(external.table().columns(), ", "), "'")
                + ")\nSETTINGS use_hive_partitioning = 0;\n";
    }
}

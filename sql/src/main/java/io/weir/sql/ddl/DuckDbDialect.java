package io.weir.sql.ddl;

import io.weir.views.type.Type;
import java.util.stream.Collectors;

/** Views over a glob, which DuckDB expands anew for each query. */
final class DuckDbDialect implements Dialect {
    @Override
    public String name(String name) {
        return Dialect.doubled(name, "\"");
    }

    @Override
    public String type(Type type) {
        if (type instanceof Type.Row row) {
            return "STRUCT(" + fields(row.fields(), ", ") + ")";
        }
        if (type instanceof Type.ListOf list) {
            return type(list.element().type()) + "[]";
        }
        if (type instanceof Type.MapOf map) {
            return "MAP(VARCHAR, " + type(map.value().type()) + ")";
        }
        if (type instanceof Type.Decimal decimal) {
            return "DECIMAL(" + decimal.precision() + "," + decimal.scale() + ")";
        }
        return switch ((Type.Scalar) type) {
            case BOOLEAN, INT, FLOAT, DOUBLE, DATE, TIME -> type.toString();
            case LONG -> "BIGINT";
            case STRING, JSON -> "VARCHAR";
            case BYTES -> "BLOB";
            case TIMESTAMP -> "TIMESTAMPTZ";
        };
    }

    @Override
    public boolean attachesEmpty() {
        return true;
    }

    @Override
    public String attach(ExternalTable external) {
        // A branch with no rows declares the columns, also those that no file has yet.
        String view = "CREATE OR REPLACE VIEW " + name(external) + " AS\nSELECT\n"
                + external.table().columns().stream()
                        .map(column -> "  NULL::" + type(column.type()) + " AS " + name(column.name()))
                        .collect(Collectors.joining(",\n"))
                + "\nWHERE false";
        if (external.empty()) {
            return "-- " + external.name() + " has no files yet, and DuckDB refuses a glob that matches none.\n"
                    + "-- The view stays empty until these statements are made and run again.\n" + view + ";\n";
        }
        String glob = external.path().replaceAll("[*?\\[]", "[$0]") + "/**/*.parquet";
        return view + "\nUNION ALL BY NAME\nSELECT * FROM read_parquet(" + Dialect.doubled(glob, "'")
                + ", union_by_name = true, hive_partitioning = false);\n";
    }
}

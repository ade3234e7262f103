package io.weir.sql.ddl;

import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.util.List;
import java.util.stream.Collectors;

/** Views over Databricks' {@code read_files}, which lists the folder anew for each query. */
final class DatabricksDialect implements Dialect {
    private final Dialect spark = new SparkDialect();

    @Override
    public String name(String name) {
        return spark.name(name);
    }

    @Override
    public String type(Type type) {
        return spark.type(type);
    }

    @Override
    public String attach(ExternalTable external) {
        if (external.empty()) {
            return "-- " + external.name()
                    + " has no files yet, and Databricks refuses a folder that does not exist.\n";
        }
        List<Field> columns = external.table().columns();
        // The files hold the true values, so none is taken from a folder's name.
        return "CREATE OR REPLACE VIEW " + name(external) + " AS\nSELECT "
                + columns.stream().map(column -> name(column.name())).collect(Collectors.joining(", "))
                + "\nFROM read_files("
                + Dialect.escaped(external.path().replaceAll("[*?\\[\\]{}\\\\]", "\\\\$0") + "/", "'")
                + ",\n  format => 'parquet',\n  partitionColumns => '',\n  schema => "
                + Dialect.escaped(fields(columns, ", "), "'") + ");\n";
    }
}

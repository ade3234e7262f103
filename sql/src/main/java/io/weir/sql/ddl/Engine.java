package io.weir.sql.ddl;

import io.weir.lake.store.Store;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.table.AbsoluteLocations;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.LakeTables;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** An engine that {@code weir ddl} can write for. */
public enum Engine {
    TRINO,
    SPARK,
    DUCKDB,
    CLICKHOUSE,
    FLINK,
    FLINK_FILES,
    PRESTO,
    SNOWFLAKE,
    DATABRICKS;

    /** As the command line spells it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The statements for every table of a lake. They hold no secret. */
    public String ddl(StoreLocation lake) throws IOException {
        return switch (this) {
            case TRINO -> eachTable(lake, TrinoDialect.TRINO);
            case PRESTO -> eachTable(lake, TrinoDialect.PRESTO);
            case SNOWFLAKE -> eachTable(lake, new SnowflakeDialect(lake));
            case DATABRICKS -> eachTable(lake, new DatabricksDialect());
            case SPARK -> eachTable(lake, new SparkDialect());
            case DUCKDB -> eachTable(lake, new DuckDbDialect());
            case CLICKHOUSE -> eachTable(lake, new ClickHouseDialect(lake));
            case FLINK -> flinkCatalog(lake);
            case FLINK_FILES -> eachTable(lake, new FlinkFilesDialect());
        };
    }

    private static String eachTable(StoreLocation lake, Dialect dialect) throws IOException {
        StringBuilder script = new StringBuilder();
        try (Store store = lake.open()) {
            LakeTables tables = new LakeTables(store);
            for (String database : tables.databases()) {
                if (tables.deletesFirstFiles(database)) {
                    script.append("\n-- " + database
                            + " is left out: retention.replaced deletes files that its folders would need.\n"
                            + "-- Read its tables through Iceberg, or through the Flink catalog.\n");
                    continue;
                }
                script.append(dialect.createDatabase(database));
                for (LakeTable table : tables.inDatabase(database).orElse(List.of())) {
                    String folder = table.lakePath(table.folder());
                    boolean empty = store.folders(folder).isEmpty()
                            && store.list(folder).isEmpty();
                    for (String name : table.names()) {
                        script.append('\n')
                                .append(attach(
                                        dialect,
                                        new ExternalTable(table, name, AbsoluteLocations.of(store, folder), empty)));
                    }
                }
            }
        }
        return script.isEmpty() ? "" : dialect.preamble() + script;
    }

    private static String attach(Dialect dialect, ExternalTable external) {
        LakeTable.Keyed keyed = external.table().keyed();
        if (keyed == null || (external.empty() && !dialect.attachesEmpty())) {
            return dialect.attach(external);
        }
        String changes = dialect.name(external.table().database()) + "."
                + dialect.name(keyed.changes().name());
        return dialect.createView(
                dialect.name(external), new KeyedView(dialect, external.table(), keyed).select(changes));
    }

    private static String flinkCatalog(StoreLocation lake) {
        Map<String, String> options = new LinkedHashMap<>();
        options.put("type", "weir");
        options.put("lake", lake.toString());
        if (lake instanceof StoreLocation.Bucket bucket) {
            Optional.ofNullable(bucket.settings().endpoint())
                    .ifPresent(endpoint -> options.put("s3.endpoint", endpoint));
            Optional.ofNullable(bucket.settings().region()).ifPresent(region -> options.put("s3.region", region));
            options.put("s3.path-style", Boolean.toString(bucket.settings().pathStyle()));
        }
        return options.entrySet().stream()
                .map(option ->
                        "  " + Dialect.doubled(option.getKey(), "'") + " = " + Dialect.doubled(option.getValue(), "'"))
                .collect(Collectors.joining(",\n", "CREATE CATALOG `weir` WITH (\n", "\n);\nUSE CATALOG `weir`;\n"));
    }
}

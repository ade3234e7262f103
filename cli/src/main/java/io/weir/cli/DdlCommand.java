package io.weir.cli;

import io.weir.lake.store.StoreLocation;
import io.weir.sql.ddl.Engine;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(name = "ddl", description = "Print the statements that attach the lake's tables to another engine.")
@SuppressWarnings("NullAway.Init")
final class DdlCommand implements Callable<Integer> {
    @ParentCommand
    private Weir weir;

    @Option(
            names = "--engine",
            required = true,
            paramLabel = "ENGINE",
            description = "trino, presto, spark, duckdb, clickhouse, snowflake, databricks, flink or flink-files.")
    private Engine engine;

    @Mixin
    private ConfigOption config;

    @Override
    public Integer call() throws IOException {
        StoreLocation lake = config.load().lake();
        String statements = engine.ddl(lake);
        if (statements.isEmpty()) {
            throw new CommandFailure(
                    CommandFailure.FAILED, "the lake " + lake + " has no topics yet; weir run makes them");
        }
        weir.out().print(statements);
        return 0;
    }
}

package io.weir.tests.query;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The ways to query, against a real job. */
class QueryIT {
    @Test
    void whatAJobCommitsIsInSqlAndInTheCatalogOfJobAndAgent(@TempDir Path folder) throws Exception {
        String yaml = """
                commit_interval: 1h
                auth:
                  tokens:
                    - {token: writer-writer-writer, publish: [Shop]}
                    - {token: reader-reader-reader, subscribe: [Shop]}
                topics:
                  Shop: {views: {numbers: {columns: [{name: n, type: int}]}}}
                """;
        String[] writer = {"Authorization", "Bearer writer-writer-writer"};
        String[] reader = {"Authorization", "Bearer reader-reader-reader"};
        String table = "/iceberg/v1/namespaces/shop/tables/numbers";
        try (WeirProcess job = WeirProcess.run(folder, yaml)) {
            Wait.until("the empty table is served", () -> job.get(table, reader).statusCode() == 200);
            assertThat(job.get(table, writer).statusCode()).isEqualTo(404);
            assertThat(job.get(table).statusCode()).isEqualTo(401);
            assertThat(job.post("Shop", "{\"n\":1}\n{\"n\":2}", writer).statusCode())
                    .isEqualTo(200);
            assertThat(job.terminate()).isZero();
        }

        try (WeirProcess agent = new WeirProcess(folder, "agent", yaml).start()) {
            JsonNode metadata =
                    new ObjectMapper().readTree(agent.get(table, reader).body());
            assertThat(metadata.findValuesAsText("total-records")).containsExactly("2");
        }
        ProcessBuilder piped = Cli.launcher(folder, "sql", "--format", "json");
        piped.command()
                .addAll(
                        0,
                        List.of(
                                "bash",
                                "-c",
                                "echo \"$0\" | \"$@\"",
                                "SELECT sum(n) AS s FROM shop.numbers; SELECT m FROM shop.numbers"));
        assertThat(Cli.run(piped))
                .isEqualTo(new Cli(2, "{\"s\":3}\n", "weir: line 1, column 8: Column 'm' not found in any table\n"));
        assertThat(Cli.process(folder, "sql", "--format", "csv", "--spreadsheet", "SELECT '=1+1' AS `@a`, -1 AS n"))
                .isEqualTo(new Cli(0, "'@a,n\n'=1+1,-1\n", ""));
        assertThat(Cli.inProcess(
                                "",
                                "ddl",
                                "--engine",
                                "duckdb",
                                "-c",
                                folder.resolve("weir.yaml").toString())
                        .success())
                .contains(folder.resolve("lake/topics/Shop/views/numbers/v1") + "/**/*.parquet");
        assertThat(Cli.inProcess(
                                "",
                                "ddl",
                                "--engine",
                                "flink-files",
                                "-c",
                                folder.resolve("weir.yaml").toString())
                        .success())
                .contains("'connector' = 'filesystem'");
    }
}

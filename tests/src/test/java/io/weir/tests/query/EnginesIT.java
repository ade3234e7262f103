package io.weir.tests.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.store.Minio;
import io.weir.lake.store.Store;
import io.weir.sql.EveryType;
import io.weir.sql.Probe;
import io.weir.sql.TestLake;
import io.weir.sql.ddl.Engine;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.sql.query.Statements;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The table of every type, read by real engines. */
@Tag("engines")
class EnginesIT {
    @TempDir
    Path folder;

    private TestLake lake;

    @BeforeEach
    void fill() throws IOException {
        lake = EveryType.fill(new TestLake(folder.resolve("the lake's"), EveryType.VIEWS));
        new IcebergTables(lake.store).committed(TestLake.TOPIC);
    }

    @Test
    void flinksOwnClientWithOneJar() throws Exception {
        String query =
                "SELECT concat_ws('|', CAST(count(*) AS STRING), max(doc), CAST(min(huge) AS STRING), CAST(max(counts['a']) AS STRING), CAST(max(_ingested_at) AS STRING)) FROM my_shop.things";
        String answer = "11|{\"a\":[1,\"é\"]}|-12345678901234567890123456.7891|1|2026-03-01 10:00:00.000000";

        // The query is answered by the filesystem connector, and then by the catalog's vectorized reader.
        String output = flinkClient(Engine.FLINK_FILES.ddl(lake.location) + query + ";\n"
                + Engine.FLINK.ddl(lake.location) + query + ";\n");

        assertThat(output.lines().filter(line -> line.contains(answer)))
                .as(output)
                .hasSize(2);
        assertProbe(output);
    }

    @Test
    void flinksOwnClientOnS3WithALongHistory() throws Exception {
        try (Minio minio = Minio.start(folder.resolve("minio"))) {
            TestLake remote = EveryType.fill(new TestLake(minio.location("a/b"), EveryType.VIEWS));
            remote.idle(200);
            new IcebergTables(remote.store).committed(TestLake.TOPIC);
            remote.store.close();
            String keys =
                    "WITH ('s3.access-key' = '" + Minio.ACCESS_KEY + "', 's3.secret-key' = '" + Minio.SECRET_KEY + "',";

            assertProbe(flinkClient(Engine.FLINK.ddl(remote.location).replace("WITH (", keys)));
        }
    }

    private String flinkClient(String statements) throws Exception {
        Path script = Files.writeString(folder.resolve("script.sql"), """
                SET 'execution.runtime-mode' = 'batch';
                SET 'table.local-time-zone' = 'UTC';
                SET 'sql-client.execution.result-mode' = 'tableau';
                SET 'table.display.max-column-width' = '1000';
                """ + statements + Probe.FLINK.query() + ";\n");
        Files.writeString(folder.resolve("config.yaml"), """
                execution.target: local
                rest.address: 127.0.0.1
                rest.bind-address: 127.0.0.1
                jobmanager.bind-host: 127.0.0.1
                jobmanager.rpc.address: 127.0.0.1
                taskmanager.bind-host: 127.0.0.1
                taskmanager.host: 127.0.0.1
                sql-gateway.endpoint.rest.address: 127.0.0.1
                sql-gateway.endpoint.rest.bind-address: 127.0.0.1
                env.java.opts.all: --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.lang=ALL-UNNAMED
                """);
        ProcessBuilder client = Programs.program(
                folder.resolve("out"),
                Minio.engine("flink").resolve("bin/sql-client.sh"),
                "--jar",
                Path.of(System.getProperty("weir.root"), "sql/target/weir-flink-sql.jar"),
                "--history",
                folder.resolve("history"),
                "--file",
                script);
        client.environment()
                .putAll(Map.of(
                        "FLINK_HOME",
                        Minio.engine("flink").toString(),
                        "FLINK_CONF_DIR",
                        folder.toString(),
                        "FLINK_LOG_DIR",
                        folder.toString()));

        return Programs.run(client);
    }

    @Test
    void trinoThroughTheCatalogAndOnTheDdl() throws Exception {
        String hive = "connector.name=hive\nhive.metastore=file\nhive.timestamp-precision=MICROSECONDS\n"
                + "hive.parquet.time-zone=UTC\nhive.metastore.catalog.dir=file://"
                + folder.resolve("metastore");
        try (WeirProcess agent = agent();
                Trino trino =
                        new Trino(folder.resolve("trino"), Map.of("weir", Trino.catalogOf(agent), "hive", hive))) {
            assertThat(trino.query("weir", Probe.TRINO.query())).containsExactlyInAnyOrderElementsOf(Probe.expected());
            assertThat(trino.query(
                            "weir",
                            "SELECT _headers['via'] || from_utf8(payload) FROM my_shop.messages WHERE _offset = 1"))
                    .containsExactly("test{\"id\":1}");

            // Hive takes both of these labels for NULL.
            for (Store.Entry file : lake.store.list("topics/My-Shop/views")) {
                if (file.path().contains("/label=/") || file.path().contains("/label=%5F_HIVE")) {
                    Path labelFolder = Path.of(lake.location.toString(), file.path())
                            .getParent()
                            .getParent();
                    Files.move(labelFolder, folder.resolve(labelFolder.getFileName()));
                }
            }
            for (String statement :
                    Statements.split(Engine.TRINO.ddl(lake.location)).all()) {
                trino.query("hive", statement);
            }
            assertThat(trino.query("hive", Probe.TRINO_HIVE.query()))
                    .containsExactlyInAnyOrderElementsOf(Probe.expected().stream()
                            .filter(row -> !row.matches("row\\|(8|10)\\|.*"))
                            .toList());

            for (Store.Entry file : lake.store.list("topics/My-Shop/views")) {
                if (!file.path().contains("=1969-12-31/")) {
                    lake.store.delete(file.path());
                }
            }
            assertThat(trino.query(
                            "weir", "SELECT big FROM my_shop.things WHERE seen < TIMESTAMP '1970-01-01 00:00:00 UTC'"))
                    .containsExactly("-9007199254740993");
            assertThatThrownBy(() -> trino.query("weir", "SELECT sum(id) FROM my_shop.things"))
                    .hasMessageContaining(".parquet");
        }
    }

    @Test
    void pyIcebergThroughTheCatalog() throws Exception {
        Path script = Path.of(EnginesIT.class.getResource("probe.py").toURI());
        try (WeirProcess agent = agent()) {
            String catalog = "http://127.0.0.1:" + agent.httpPort() + "/iceberg";
            assertProbe(Programs.run(Programs.program(
                    folder.resolve("out"), Minio.engine("pyiceberg").resolve("bin/python"), script, catalog)));
        }
    }

    @Test
    void sparkOnTheDdl() throws Exception {
        Path script = Files.writeString(
                folder.resolve("script.sql"), Engine.SPARK.ddl(lake.location) + Probe.SPARK.query() + ";\n");
        Path home = Minio.engine("spark").resolve("pyspark");
        ProcessBuilder spark = Programs.program(
                folder.resolve("out"),
                "bash",
                home.resolve("bin/spark-sql"),
                "--master=local[1]",
                "--conf=spark.ui.enabled=false",
                "--conf=spark.driver.host=127.0.0.1",
                "--conf=spark.sql.session.timeZone=UTC",
                "--driver-java-options=-XX:TieredStopAtLevel=1",
                "-f",
                script);
        spark.environment().putAll(Map.of("SPARK_HOME", home.toString(), "SPARK_LOCAL_IP", "127.0.0.1"));

        assertProbe(Programs.run(spark));
    }

    private WeirProcess agent() throws Exception {
        return new WeirProcess(folder.resolve("agent"), "agent", "lake: " + lake.location + "\n").start();
    }

    private static void assertProbe(String output) {
        assertThat(Probe.linesIn(output)).as(output).containsExactlyInAnyOrderElementsOf(Probe.expected());
    }
}

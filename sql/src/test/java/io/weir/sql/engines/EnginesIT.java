package io.weir.sql.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.weir.lake.store.Store;
import io.weir.sql.EveryType;
import io.weir.sql.TestLake;
import io.weir.sql.ddl.Engine;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.sql.iceberg.RestCatalog;
import io.weir.sql.query.Statements;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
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
    private HttpServer server;
    private String catalogAddress;

    @BeforeEach
    void serve() throws IOException {
        lake = EveryType.fill(new TestLake(folder.resolve("the lake's"), EveryType.VIEWS));
        new IcebergTables(lake.store).committed(TestLake.TOPIC);
        RestCatalog catalog = new RestCatalog(lake.store);
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.getRequestBody().readAllBytes();
                RestCatalog.Response response = catalog.handle(
                        exchange.getRequestMethod(), exchange.getRequestURI().getPath(), Map.of(), name -> true);
                byte[] body = response.json().getBytes(UTF_8);
                exchange.getResponseHeaders().set("Content-Type", "application/json");
                exchange.sendResponseHeaders(response.status(), body.length == 0 ? -1 : body.length);
                exchange.getResponseBody().write(body);
            }
        });
        server.start();
        catalogAddress = "http://127.0.0.1:" + server.getAddress().getPort();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void flinksOwnClientWithOneJar() throws Exception {
        Path script = Files.writeString(
                folder.resolve("script.sql"), Engine.FLINK.ddl(lake.location) + """
                SET 'execution.runtime-mode' = 'batch';
                SET 'table.local-time-zone' = 'UTC';
                SET 'sql-client.execution.result-mode' = 'tableau';
                SET 'table.display.max-column-width' = '1000';
                """ + Probe.FLINK.query() + ";\n");
        Files.writeString(folder.resolve("config.yaml"), """
                execution.target: local
                rest.address: 127.0.0.1
                rest.bind-address: 127.0.0.1
                rest.bind-port: 0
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
                Programs.home("flink").resolve("bin/sql-client.sh"),
                "--jar",
                Path.of(System.getProperty("weir.root"), "sql/target/weir-flink-sql.jar"),
                "--history",
                folder.resolve("history"),
                "--file",
                script);
        client.environment()
                .putAll(Map.of(
                        "FLINK_HOME",
                        Programs.home("flink").toString(),
                        "FLINK_CONF_DIR",
                        folder.toString(),
                        "FLINK_LOG_DIR",
                        folder.toString()));

        assertProbe(Programs.run(client));
    }

    @Test
    void trinoThroughTheCatalogAndOnTheDdl() throws Exception {
        Map<String, String> catalogs = Map.of(
                "weir",
                "connector.name=iceberg\niceberg.catalog.type=rest\niceberg.rest-catalog.uri=" + catalogAddress,
                "hive",
                "connector.name=hive\nhive.metastore=file\nhive.timestamp-precision=MICROSECONDS\n"
                        + "hive.parquet.time-zone=UTC\nhive.metastore.catalog.dir=file://"
                        + folder.resolve("metastore"));
        try (Trino trino = new Trino(folder.resolve("trino"), catalogs)) {
            assertThat(trino.query("weir", Probe.TRINO.query())).containsExactlyInAnyOrderElementsOf(Probe.expected());
            assertThat(trino.query(
                            "weir",
                            "SELECT _headers['via'] || from_utf8(payload) FROM my_shop.messages WHERE _offset = 1"))
                    .containsExactly("test{\"id\":1}");

            for (String statement :
                    Statements.split(Engine.TRINO.ddl(lake.location)).all()) {
                trino.query("hive", statement);
            }
            assertThat(trino.query("hive", Probe.TRINO_HIVE.query()))
                    .containsExactlyInAnyOrderElementsOf(Probe.expected());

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

        assertProbe(Programs.run(Programs.program(
                folder.resolve("out"), Programs.home("pyiceberg").resolve("bin/python"), script, catalogAddress)));
    }

    @Test
    void sparkOnTheDdl() throws Exception {
        Path script = Files.writeString(
                folder.resolve("script.sql"), Engine.SPARK.ddl(lake.location) + Probe.SPARK.query() + ";\n");
        Path home = Programs.home("spark").resolve("pyspark");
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

    private static void assertProbe(String output) {
        assertThat(Probe.linesIn(output)).as(output).containsExactlyInAnyOrderElementsOf(Probe.expected());
    }
}

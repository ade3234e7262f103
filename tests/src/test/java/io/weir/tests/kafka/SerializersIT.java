package io.weir.tests.kafka;

import static io.weir.tests.kafka.KafkaPrograms.resource;
import static io.weir.tests.support.Programs.program;
import static io.weir.tests.support.Programs.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import io.weir.lake.store.Minio;
import io.weir.tests.query.Trino;
import io.weir.tests.support.Cli;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Confluent's serializers, unchanged, with Weir as broker and registry. */
@Tag("engines")
class SerializersIT {
    @Test
    void whatPythonAndJavaScriptWriteIsATableInFlinkAndTrino(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder)
            throws Exception {
        try (WeirProcess weir =
                new WeirProcess(folder.resolve("weir"), "run", """
                commit_interval: 500ms
                auth: {tokens: [{token: sesame, publish: ["*"], subscribe: ["*"]}]}
                topics:
                  py_avro: {format: avro}
                  py_proto: {format: protobuf}
                  py_json: {schema: {id: int}}
                  js_avro: {format: avro}
                  js_proto: {format: protobuf}
                """).withKafka().start()) {
            String registry = "http://127.0.0.1:" + weir.httpPort() + "/registry";
            assertThat(run(program(
                            folder.resolve("python"),
                            Minio.engine("confluent").resolve("bin/python"),
                            resource("serializers.py"),
                            weir.kafka(),
                            registry,
                            "sesame")))
                    .contains("codes [409, 42201, 40401, 40402, 40403] compatible True");
            Path engine = Minio.engine("kafkajs");
            ProcessBuilder node = program(
                    folder.resolve("node"),
                    engine.resolve("bin/node"),
                    resource("serializers.cjs"),
                    weir.kafka(),
                    registry,
                    "sesame",
                    folder.resolve("descriptors"));
            node.environment()
                    .put("NODE_PATH", engine.resolve("clients/node_modules").toString());
            assertThat(run(node)).contains("read 18446744073709551614n Oslo Zürich");
            assertThat(weir.cli(
                                    "",
                                    "subscribe",
                                    "py_json",
                                    "--from",
                                    "earliest",
                                    "--max",
                                    "1",
                                    "--envelope",
                                    "--token",
                                    "sesame")
                            .success())
                    .contains("\"key\":\"ann\"")
                    .containsPattern("\"payload\":\\{\"id\": ?7}");

            String sql = """
                    SELECT concat_ws('|', CAST(id AS VARCHAR), CAST(total AS VARCHAR), CAST(due AS VARCHAR), substr(CAST(placed AS VARCHAR), 15, 12)) AS v FROM py_avro.records
                    UNION ALL SELECT concat_ws('|', CAST(id AS VARCHAR), r.%1$sto%1$s.city, tags[2], substr(CAST(placed AS VARCHAR), 15, 12)) FROM py_proto.records r
                    UNION ALL SELECT CAST(id AS VARCHAR) FROM py_json.records
                    UNION ALL SELECT concat_ws('|', CAST(id AS VARCHAR), name, lower(CAST(paid AS VARCHAR))) FROM js_avro.records
                    UNION ALL SELECT concat_ws('|', CAST(id AS VARCHAR), r.%1$sto%1$s.city) FROM js_proto.records r""";
            String[] rows = {
                "9223372036854775807|-123456789012345678.90|1969-12-31|00:00.123456",
                "18446744073709551615|Zürich|b|00:00.123456",
                "7",
                "7|café|true",
                "18446744073709551614|Oslo"
            };
            for (String topic : List.of("py_avro", "py_proto", "py_json", "js_avro", "js_proto")) {
                try (WeirClient client =
                        WeirClient.builder(weir.server()).token("sesame").build()) {
                    client.awaitCommit(topic);
                }
            }
            assertThat(Cli.process(
                                    weir.folder(),
                                    "sql",
                                    "--format",
                                    "csv",
                                    "SET 'table.local-time-zone' = 'UTC';" + sql.formatted("`"))
                            .success()
                            .lines()
                            .skip(1))
                    .containsExactlyInAnyOrder(rows);
            try (Trino trino = new Trino(
                    folder.resolve("trino"),
                    Map.of(
                            "weir",
                            Trino.catalogOf(weir)
                                    + "iceberg.rest-catalog.security=OAUTH2\niceberg.rest-catalog.oauth2.token=sesame\n"))) {
                assertThat(trino.query("weir", sql.formatted("\""))).containsExactlyInAnyOrder(rows);
            }
        }
    }
}

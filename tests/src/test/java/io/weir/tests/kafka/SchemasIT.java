package io.weir.tests.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Longs;
import com.sun.net.httpserver.HttpServer;
import io.weir.api.WeirClient;
import io.weir.lake.layout.Layout;
import io.weir.tests.support.Cli;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import io.weir.views.schema.PayloadDecoder;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Avro and Protobuf topics, and the registry, in a running Weir. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("engines")
class SchemasIT {
    private static final String N = "{'name': 'n', 'type': 'int'}";
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Map<String, String> outside = new ConcurrentHashMap<>();
    private final HttpClient http = HttpClient.newHttpClient();
    private HttpServer otherRegistry;
    private String config;
    private WeirProcess weir;

    @BeforeAll
    void start(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder) throws Exception {
        otherRegistry = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        otherRegistry.createContext("/", exchange -> {
            String answer = outside.get(exchange.getRequestURI().getPath());
            exchange.sendResponseHeaders(outside.isEmpty() ? 500 : answer == null ? 404 : 200, 0);
            exchange.getResponseBody()
                    .write(Objects.requireNonNullElse(answer, "{\"error_code\": 40403}")
                            .getBytes(UTF_8));
            exchange.close();
        });
        otherRegistry.start();
        Files.writeString(folder.resolve("bare.proto"), "syntax = 'proto3'; message Bare { int32 n = 1; }");
        Files.writeString(folder.resolve("bare.avsc"), record(N).toString());
        config = """
                commit_interval: 300ms
                topics:
                  evolving: {format: avro}
                  files: {format: avro, key: $.n, partitions: 1}
                  bare_avro: {format: avro, schema_file: bare.avsc, partitions: 1}
                  bare: {format: protobuf, schema_file: bare.proto, message: Bare}
                  outside: {format: avro, registry: {url: "http://127.0.0.1:%d"}}
                """.formatted(otherRegistry.getAddress().getPort());
        weir = new WeirProcess(folder, "run", config).withKafka().start();
    }

    @AfterAll
    void stop() throws Exception {
        otherRegistry.stop(0);
        weir.close();
    }

    private static Schema record(String... fields) {
        return new Schema.Parser()
                .parse(("{'type': 'record', 'name': 'R', 'fields': [" + String.join(",", fields) + "]}")
                        .replace('\'', '"'));
    }

    private static GenericData.Record values(Schema schema, Object... values) {
        GenericData.Record record = new GenericData.Record(schema);
        IntStream.range(0, values.length).forEach(index -> record.put(index, values[index]));
        return record;
    }

    private static byte[] framed(int id, Schema schema, Object... values) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new GenericDatumWriter<>(schema)
                .write(values(schema, values), EncoderFactory.get().directBinaryEncoder(bytes, null));
        return PayloadDecoder.framed(id, bytes.toByteArray());
    }

    private static String request(Schema schema) {
        return JSON.createObjectNode().put("schema", schema.toString()).toString();
    }

    private String registry(String method, String path, String body) throws Exception {
        HttpResponse<String> response = http.send(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + weir.httpPort() + "/registry" + path))
                        .header("Content-Type", "application/json")
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        return response.statusCode() == 200
                ? response.body()
                : "error " + JSON.readTree(response.body()).path("error_code");
    }

    private int register(String subject, Schema schema) throws Exception {
        return JSON.readTree(registry("POST", "/subjects/" + subject + "/versions", request(schema)))
                .path("id")
                .asInt();
    }

    private KafkaProducer<byte[], byte[]> producer() {
        return new KafkaProducer<>(
                new KafkaClients(weir.kafka()).settings(), new ByteArraySerializer(), new ByteArraySerializer());
    }

    private void apply() throws IOException {
        weir.configure(config);
        weir.cli("", "apply", "-c", weir.config().toString()).success();
    }

    private void awaitRows(String topic, int version, String select, String... rows) throws Exception {
        Path folder = weir.lake().resolve(Layout.topic(topic)).resolve(Layout.viewFolder("records", version));
        AtomicReference<Object> found = new AtomicReference<>();
        try {
            Wait.until(topic + " has its rows", Duration.ofMillis(200), () -> {
                try {
                    found.set(DuckDb.query("select " + select + " from read_parquet('" + folder
                            + "/**/*.parquet', union_by_name = true) order by all"));
                } catch (SQLException noFileYet) {
                    found.set(noFileYet);
                }
                return found.get().equals(List.of(rows));
            });
        } finally {
            assertThat(found.get()).isEqualTo(List.of(rows));
        }
    }

    @Test
    void aSchemaEvolvesThreeTimesUnderLoadAndNoMessageIsRejected() throws Exception {
        String note = "{'name': 'note', 'type': ['null', 'string'], 'default': null}";
        List<Schema> schemas = List.of(
                record(N),
                record(N, note),
                record(N, note, "{'name': 'paid', 'type': 'boolean', 'default': false}"),
                record("{'name': 'n', 'type': 'long'}", note));
        List<Integer> ids = new ArrayList<>();
        List<Future<RecordMetadata>> acks = new ArrayList<>();
        int[] sent = new int[schemas.size()];
        try (KafkaProducer<byte[], byte[]> producer = producer()) {
            for (int n = 0; n < 8000; n++) {
                if (n % 2000 == 0) {
                    ids.add(register("evolving-value", schemas.get(ids.size())));
                }
                // The keys are long numbers, which look like unknown ids.
                int which = n % ids.size();
                Object[] values = Arrays.copyOf(
                        new Object[] {n, "x", true},
                        schemas.get(which).getFields().size());
                acks.add(producer.send(new ProducerRecord<>(
                        "evolving",
                        Longs.toByteArray(1_700_000_000_000L + n * 86_400_000L),
                        framed(ids.get(which), schemas.get(which), values))));
                sent[which]++;
                Thread.sleep(n % 4 == 0 ? 1 : 0);
            }
        }
        for (Future<RecordMetadata> ack : acks) {
            assertThat(ack.get().hasOffset()).isTrue();
        }
        awaitRows(
                "evolving",
                2,
                "concat_ws(' ', count(*), count(distinct n), count(note), count(paid), any_value(typeof(n)))",
                "8000 8000 " + (8000 - sent[0]) + " " + sent[2] + " BIGINT");
        assertThat(weir.lake().resolve("topics/evolving/rejects")).doesNotExist();
    }

    @Test
    void aTopicThatAClientHasMadeIsGivenItsFormatAndFilled() throws Exception {
        Schema schema = record(N, "{'name': 'who', 'type': 'string'}");
        Schema key = record("{'name': 'who', 'type': 'string'}");
        int id = register("later-value", schema);
        int keyId = register("later-key", key);
        Schema renamed = record(N, "{'name': 'name', 'aliases': ['who'], 'type': 'string'}");
        int renamedId = register("named-after-its-record", renamed);
        try (KafkaProducer<byte[], byte[]> producer = producer();
                WeirClient client = weir.client()) {
            for (String who : List.of("ann", "bo", "cyd")) {
                producer.send(new ProducerRecord<>(
                                "later", 0, framed(keyId, key, who), framed(id, schema, who.length(), who)))
                        .get();
            }
            client.awaitCommit("later");
            producer.send(new ProducerRecord<>("later", 0, null, framed(renamedId, renamed, 0, "bo")))
                    .get();
            producer.send(new ProducerRecord<>(
                            "later",
                            0,
                            null,
                            framed(register("another", record("{'name': 'x', 'type': 'int'}")), record(N), 9)))
                    .get();
            producer.send(new ProducerRecord<>("later", "no Avro".getBytes(UTF_8)))
                    .get();
        }
        config += "  later: {format: avro}\n";
        apply();
        awaitRows("later", 1, "concat(who, x)", "9", "ann", "bo", "bo", "cyd");

        weir.cli("", "erase", "later", "--key", "{\"who\":\"ann\"}", "--yes").success();
        weir.cli("", "erase", "later", "--path", "$.who", "--value", "bo", "--yes")
                .success();
        assertThat(weir.cli("", "subscribe", "later", "--from", "earliest", "--max", "3")
                        .success()
                        .lines())
                .containsExactlyInAnyOrder("{\"n\":3,\"who\":\"cyd\"}", "{\"x\":9}", "no Avro");
        awaitRows("later", 1, "concat(who, x)", "9", "cyd");
    }

    @Test
    void commandsTakeAContainerFileAndShowJson() throws Exception {
        Schema schema = record("{'name': 'text', 'type': 'string'}", N);
        String file = weir.folder().resolve("in.avro").toString();
        try (DataFileWriter<Object> writer =
                new DataFileWriter<>(new GenericDatumWriter<>(schema)).create(schema, new File(file))) {
            writer.append(values(schema, "a\nb", 1));
            writer.append(values(schema, "c", 5));
        }
        String json = "{\"text\":\"a\\nb\",\"n\":1}\n{\"text\":\"c\",\"n\":5}\n";
        for (String topic : List.of("files", "bare_avro", "as_json")) {
            weir.cli("", "publish", topic, file, "--wait").success();
            assertThat(weir.cli("", "subscribe", topic, "--from", "earliest", "--max", "2")
                            .success())
                    .isEqualTo(topic.equals("bare_avro") ? "{\"n\":1}\n{\"n\":5}\n" : json);
        }
        assertThat(weir.cli("", "subscribe", "files", "--from", "earliest", "--max", "1", "--key", "5", "--raw")
                        .success())
                .endsWith("\u0002c\n\n");
        try (Stream<Path> segments = Files.walk(weir.lake().resolve("topics/files/segments"))) {
            assertThat(Cli.inProcess(
                                    "",
                                    "cat",
                                    segments.filter(Files::isRegularFile)
                                            .findAny()
                                            .orElseThrow()
                                            .toString())
                            .success())
                    .isEqualTo(json);
        }
        assertThat(Cli.inProcess("", "check", "-c", weir.config().toString(), "--topic", "files", "--sample", file)
                        .success())
                .contains("records", "text");
        assertThat(Cli.inProcess("", "infer", file).success()).contains("{name: text, type: string}");
        assertThat(weir.cli("", "publish", "bare", file).err())
                .contains("is an Avro file, and the topic has format protobuf");
    }

    @Test
    void barePayloadsKeepTheSchemaThatTheyCameUnder() throws Exception {
        assertThat(weir.post("bare", new byte[] {8, 10}).statusCode()).isEqualTo(200);
        assertThat(weir.post("bare", new byte[] {8}).body()).contains("ends too soon");
        Files.writeString(weir.folder().resolve("bare.proto"), "syntax = 'proto3'; message Bare { string n = 1; }");
        apply();
        assertThat(weir.post("bare", new byte[] {10, 1, 'x'}).statusCode()).isEqualTo(200);
        assertThat(weir.post("bare", new byte[] {8, 11}).statusCode()).isEqualTo(200);

        awaitRows("bare", 2, "n", "10", "11", "x");
    }

    @Test
    void anotherRegistryIsAskedOnceAndItsOutageRejectsNothing() throws Exception {
        byte[] payload = framed(100_001, record(N), 4);
        assertThat(weir.post("outside", payload).statusCode()).isEqualTo(503);
        ObjectNode outer = JSON.createObjectNode()
                .put(
                        "schema",
                        "{'type': 'record', 'name': 'O', 'fields': [{'name': 'r', 'type': 'R'}]}".replace('\'', '"'));
        outer.putArray("references")
                .addObject()
                .put("name", "R")
                .put("subject", "r")
                .put("version", 1);
        outside.put("/schemas/ids/100001", outer.toString());
        outside.put("/subjects/r/versions/1", request(record(N)));
        Wait.until("it is asked again", () -> weir.post("outside", payload).statusCode() == 200);
        assertThat(weir.post("outside", framed(7, record(N), 4)).body())
                .contains("names schema 7, which the registry does not have");
        outside.clear();

        config = config.replace(
                "outside: {",
                "outside: {views: {again: {backfill: true, columns: [{name: n, type: int, path: $.r.n}]}}, ");
        apply();
        awaitRows("outside", 1, "r.n", "4");
        weir.cli("", "backfill", "outside", "again").success();
        assertThat(DuckDb.query("select n from " + DuckDb.glob(weir.lake().resolve("topics/outside/views/again"))))
                .containsExactly("4");
        assertThat(Cli.inProcess(
                                "",
                                "sql",
                                "-c",
                                weir.config().toString(),
                                "--fresh",
                                "--format",
                                "csv",
                                "SELECT n FROM outside.again")
                        .success())
                .isEqualTo("n\n4\n");
    }

    @Test
    void theRegistrysRoutes() throws Exception {
        String subject = "/subjects/a%2Fb%20c%25";
        int id = register("a%2Fb%20c%25", record("{'name': 'routes', 'type': 'int'}"));

        assertThat(registry("GET", "/subjects?subjectPrefix=a%2F", "")).isEqualTo("[\"a/b c%\"]");
        assertThat(registry("GET", "/schemas/ids/" + id + "/versions", "")).contains("\"version\":1");
        assertThat(registry("GET", subject + "/versions/latest/schema", "")).startsWith("{\"type\":\"record\"");
        assertThat(registry("POST", subject, request(record(N)))).isEqualTo("error 40403");
        assertThat(registry("POST", "/compatibility" + subject + "/versions/latest?verbose=true", request(record(N))))
                .contains("false", "READER_FIELD_MISSING_DEFAULT_VALUE");
        assertThat(registry("POST", subject + "/versions", request(record(N)))).isEqualTo("error 409");
        assertThat(registry("GET", "/config", "")).contains("BACKWARD");
        assertThat(registry("PUT", "/config/a%2Fb%20c%25", "{\"compatibility\": \"some\"}"))
                .isEqualTo("error 42203");
        registry("PUT", "/config/a%2Fb%20c%25", "{\"compatibility\": \"NONE\"}");
        assertThat(registry("POST", subject + "/versions", request(record(N)))).contains("\"version\":2");
        assertThat(registry("GET", subject + "/versions/x", "")).isEqualTo("error 42202");
        assertThat(registry("POST", subject + "/versions", " ".repeat(3 << 20))).isEqualTo("error 413");
        assertThat(registry("DELETE", subject, "")).isEqualTo("[1,2]");
        assertThat(registry("GET", subject + "/versions", "")).isEqualTo("error 40401");
        assertThat(registry("GET", "/schemas/ids/" + id, "")).contains("routes");
    }
}

package io.weir.tests.kafka;

import static io.weir.tests.support.Programs.program;
import static io.weir.tests.support.Programs.run;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.api.WeirClient;
import io.weir.lake.store.Minio;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Ports;
import io.weir.tests.support.Programs;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code examples/postgres}: a real Postgres, Debezium in Kafka Connect, and Weir, which is killed meanwhile. */
@Tag("engines")
class PostgresIT {
    private static final Path EXAMPLE = Cli.ROOT.resolve("examples/postgres");
    private static final String TOPIC = "shop.public.orders";
    private static final String VALUES = """
            gen_random_uuid(), nullif(repeat('é"', (random() * 3)::int), ''), round((random() * 2e9 - 1e9)::numeric, 2),
            date '1960-01-01' + (random() * 40000)::int, timestamp '1960-01-01' + random() * interval '100 years',
            CASE WHEN random() < 0.8 THEN timestamptz '2020-01-01' + random() * interval '10 years' END,
            CASE WHEN random() < 0.8 THEN jsonb_build_object('n', (random() * 100)::int, 'list', jsonb_build_array(1.50, null, 'a"b')) END""";

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path folder;

    private final int port = Ports.free();
    private final Random random = new Random(1);
    private int lastId = 300;

    /** Postgres refuses to run as root, so for that it gets a namespace in which it is another user. */
    private ProcessBuilder postgres(String name, Object... arguments) {
        Stream<Object> asUser = System.getProperty("user.name").equals("root")
                ? Stream.of("unshare", "--user", "--map-user=1000", "--map-group=1000")
                : Stream.of();
        return program(
                folder.resolve(name),
                Stream.of(asUser, Stream.of(Minio.engine("postgres").resolve("bin/" + name)), Stream.of(arguments))
                        .flatMap(part -> part)
                        .toArray());
    }

    private String sql(String statements) throws Exception {
        return run(postgres(
                "psql",
                "-h",
                "127.0.0.1",
                "-p",
                port,
                "-U",
                "postgres",
                "-qAt",
                "-v",
                "ON_ERROR_STOP=1",
                "-f",
                Files.writeString(folder.resolve("statements"), statements)));
    }

    private void change() throws Exception {
        StringBuilder statements = new StringBuilder("SELECT setseed(" + random.nextDouble() + ");");
        for (int count = 0; count < 400; count++) {
            int id = 3 + random.nextInt(lastId);
            statements.append(
                    switch (random.nextInt(6)) {
                        case 0, 1 -> "INSERT INTO orders VALUES (" + ++lastId + ", " + VALUES + ");";
                        case 2, 3 ->
                            "UPDATE orders SET (customer, status, total, due, placed, paid, details) = (" + VALUES
                                    + ") WHERE id = " + id + ";";
                        case 4 -> "DELETE FROM orders WHERE id = " + id + ";";
                        default -> "UPDATE orders SET id = " + ++lastId + " WHERE id = " + id + ";";
                    });
        }
        sql(statements.toString());
    }

    @Test
    void theTableIsMirroredRowForRow() throws Exception {
        String yaml = Files.readString(EXAMPLE.resolve("weir.yaml"))
                .replaceAll("(?m)^listen:.*", "")
                .replace("10s", "500ms");
        run(postgres(
                "initdb", "-D", folder.resolve("data"), "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"));
        Process database = postgres(
                        "postgres",
                        "-D",
                        folder.resolve("data"),
                        "-h",
                        "127.0.0.1",
                        "-p",
                        port,
                        "-k",
                        "",
                        "-c",
                        "wal_level=logical",
                        "-c",
                        "fsync=off")
                .start();
        Process connect = null;
        try (WeirProcess weir =
                new WeirProcess(folder.resolve("weir"), "run", yaml).withKafka().start()) {
            Wait.until(
                    "Postgres is up",
                    () -> Files.readString(folder.resolve("postgres")).contains("ready to accept"));
            sql(
                    Files.readString(EXAMPLE.resolve("shop.sql")) + "INSERT INTO orders SELECT n, " + VALUES
                            + " FROM generate_series(3, 300) n;"
                            + "UPDATE orders SET details = (SELECT jsonb_agg(md5(n::text)) FROM generate_series(1, 500) n) WHERE id = 1;");
            Path connector = Files.writeString(
                    folder.resolve("debezium.properties"),
                    Files.readString(EXAMPLE.resolve("debezium.properties")).replace("5432", "" + port));
            Properties worker = new Properties();
            worker.load(new StringReader(Files.readString(EXAMPLE.resolve("connect.properties"))));
            worker.keySet().removeAll(Set.of("bootstrap.servers", "listeners"));
            worker.put("plugin.path", Minio.engine("connect").resolve("plugins").toString());
            connect = KafkaPrograms.connect(
                    folder,
                    new KafkaClients(weir.kafka()),
                    List.of(connector),
                    worker.entrySet().stream()
                            .flatMap(each -> Stream.of(each.getKey(), each.getValue()))
                            .toArray(String[]::new));
            String snapshot = weir.cli("", "subscribe", TOPIC, "--from", "earliest", "--max", "300")
                    .success();
            assertThat(Cli.inProcess(snapshot, "infer", "-")
                            .success()
                            .lines()
                            .skip(1)
                            .map(line -> line.replaceAll(" +#.*", "")))
                    .containsExactlyElementsOf(yaml.substring(yaml.indexOf("        parse:"))
                            .lines()
                            .map(line -> line.substring(8))
                            .toList());

            change();
            weir.cli("", "subscribe", TOPIC, "--from", "earliest", "--max", "400")
                    .success();
            change();
            weir.kill();
            change();
            weir.start();
            change();
            sql(
                    "UPDATE orders SET status = 'large value kept' WHERE id = 1; UPDATE orders SET status = 'last' WHERE id = 2;");
            Wait.until(
                    "the last change is there",
                    Duration.ofMillis(500),
                    () -> new KafkaClients(weir.kafka())
                                    .values(TOPIC).stream()
                                            .filter(value -> value != null
                                                    && value.matches(".*\"status\":\"(last|large value kept)\".*"))
                                            .count()
                            == 2);
            try (WeirClient client = weir.client()) {
                client.awaitCommit(TOPIC);
            }

            assertMirrored(weir);
        } finally {
            Stream.of(connect, database).filter(Objects::nonNull).forEach(Programs::kill);
        }
    }

    private void assertMirrored(WeirProcess weir) throws Exception {
        List<String> expected = sql("""
                    SET timezone = 'UTC';
                    SELECT concat_ws('|', id, customer, status, total, due, to_char(placed, 'YYYY-MM-DD HH24:MI:SS.US'), to_char(paid, 'YYYY-MM-DD HH24:MI:SS.US'), details) FROM orders""").lines().toList();
        String mirrored = Cli.inProcess("", "sql", "-c", weir.config().toString(), "--format", "json", """
                    SET 'table.local-time-zone' = 'UTC';
                    SELECT concat_ws('|', CAST(id AS STRING), customer, status, CAST(total AS STRING), CAST(due AS STRING), CAST(placed AS STRING), CAST(paid AS STRING), details) AS v
                    FROM shop_public_orders.orders""")
                .success();
        assertThat(new ObjectMapper()
                        .readTree(mirrored.lines().collect(Collectors.joining(",", "[", "]")))
                        .findValuesAsText("v"))
                .hasSizeGreaterThan(500)
                .containsExactlyInAnyOrderElementsOf(expected);
        assertThat(weir.lake().resolve("topics/" + TOPIC + "/rejects")).doesNotExist();
    }
}

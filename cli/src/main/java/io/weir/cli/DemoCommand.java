package io.weir.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weir.job.EmbeddedJob;
import io.weir.job.config.ConfigFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import org.apache.commons.io.FileUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

@Command(name = "demo", description = "Show the whole path on sample events, in a temporary folder.")
@SuppressWarnings("NullAway.Init")
final class DemoCommand implements Callable<Integer> {
    private static final String PATIENT = "--connect-timeout=1m";
    private static final int ORDERS = 1000;
    private static final List<String> COUNTRIES = List.of("BR", "DE", "IN", "JP", "US");
    private static final String QUERY =
            "SELECT country, count(*) AS orders, sum(total) AS revenue FROM orders.sales GROUP BY country ORDER BY revenue DESC";

    private static final String REJECTS = "SELECT _offset, reason FROM orders.sales_rejects";

    @ParentCommand
    private Weir weir;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Logging.toFile("demo");
        Path folder = Files.createTempDirectory("weir-demo");
        try {
            show(folder);
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
        return 0;
    }

    private void show(Path folder) throws IOException, InterruptedException {
        Path config = folder.resolve("weir.yaml");
        try (InputStream yaml = requireNonNull(DemoCommand.class.getResourceAsStream("demo.yaml"))) {
            Files.copy(yaml, config);
        }
        heading("One file declares a topic, and a typed view of it.", "cat weir.yaml");
        weir.out().print(Files.readString(config));

        heading("Weir starts, on a Flink inside this process.", "weir run");
        try (EmbeddedJob job = EmbeddedJob.start(ConfigFile.read(config, Map.of()))) {
            job.awaitReady();
            String server = "--server=" + job.node().door().grpcAddress();
            weir.out().println("weir is ready: grpc " + job.node().door().grpcAddress());

            String file =
                    Files.writeString(folder.resolve("orders.ndjson"), orders()).toString();
            heading("Each event is on disk before it is acknowledged.", "weir publish orders orders.ndjson --resume");
            run("publish", "orders", file, "--resume", server, PATIENT);

            heading("What is sent again is stored once.", "weir publish orders orders.ndjson --resume");
            run("publish", "orders", file, "--resume", server, PATIENT);

            heading(
                    "Subscribers get events at once, in order for each key, or from any point in the past.",
                    "weir subscribe orders --from earliest --max 3");
            run("subscribe", "orders", "--from=earliest", "--max=3", server, PATIENT);

            heading("One customer is erased from every file.", "weir erase orders --key 85 --yes");
            run("erase", "orders", "--key=85", "--yes", server);
            job.drain();
        }
        heading(
                "Weir has stopped. The files are plain Parquet, for Flink SQL, Trino or DuckDB.",
                "weir sql \"" + QUERY + "\"");
        run("sql", QUERY, "--config=" + config);

        heading("An event that does not fit its view is kept, with the reason.", "weir sql \"" + REJECTS + "\"");
        run("sql", REJECTS, "--config=" + config);
    }

    private void heading(String story, String command) {
        weir.out().println();
        weir.out().println("# " + story);
        weir.out().println("$ " + command);
    }

    private void run(String... arguments) {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int exitCode = Weir.run(InputStream.nullInputStream(), weir.rawOut(), err, arguments);
        if (exitCode != 0) {
            throw new CommandFailure(
                    exitCode,
                    "the demo's " + arguments[0] + " failed: "
                            + err.toString(UTF_8).strip());
        }
    }

    private static String orders() {
        Random random = new Random(1);
        StringBuilder lines = new StringBuilder();
        for (int order = 0; order < ORDERS; order++) {
            int customer = random.nextInt(100);
            lines.append(String.format(
                    Locale.ROOT,
                    "{\"id\":\"order-%d\",\"placed\":\"%s\",\"customer\":{\"id\":%d,\"country\":\"%s\"},\"total\":%d.%02d}%n",
                    order,
                    Instant.parse("2026-03-01T08:00:00Z").plusSeconds(order * 30L),
                    customer,
                    COUNTRIES.get(customer % COUNTRIES.size()),
                    5 + random.nextInt(300),
                    random.nextInt(100)));
        }
        return lines + "{\"id\":\"order-x\",\"customer\":{\"id\":1},\"total\":\"free\"}\n";
    }
}

package io.weir.tests.status;

import static io.weir.tests.status.Shop.ADMIN;
import static io.weir.tests.status.Shop.PUBLISHER;
import static io.weir.tests.status.Shop.READER;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.server.status.StatusReport;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Ports;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One process serves all of these. A case that does harm does it to a topic of its own, or mends it. */
class StatusIT {
    private static final String OVERDRAFTS =
            "  overdrafts: {views: {a: {required: true, on_error: fail, columns: [{name: amount, type: long}]}}}\n";
    private static final String GROUP = "a \"b\\\n\u001b[2J";

    @TempDir
    static Path folder;

    private static WeirProcess weir;

    @BeforeAll
    static void start() throws Exception {
        weir = WeirProcess.run(folder.resolve("job"), Shop.CONFIG + OVERDRAFTS);
        Shop.fill(weir);
        weir.cli("", "subscribe", "orders", "--group", GROUP, "--from", "earliest", "--max", "1", "--token", ADMIN)
                .success();
        // Flink collects at most every ten seconds, and its first look only makes the series appear.
        flink("/jobmanager/metrics");
    }

    @AfterAll
    static void stop() throws InterruptedException {
        weir.close();
    }

    @Test
    void tellsAHealthyTopicsOffsetsCountsRejectsAndLag() throws Exception {
        StatusReport report = StatusReport.fromJson(status("--format", "json").success());
        StatusReport.Topic orders = Shop.topic(report, "orders");

        assertThat(report.door())
                .isEqualTo(new StatusReport.Addresses("embedded", weir.server(), "127.0.0.1:" + weir.httpPort(), null));
        assertThat(orders.problems()).isEmpty();
        assertThat(orders.live().nextOffsets()).containsExactly(4L);
        assertThat(orders.committed().nextOffsets()).containsExactly(4L);
        assertThat(orders.uncommitted()).isEqualTo(new StatusReport.Uncommitted(0L, 0L, 0.0));
        assertThat(orders.groups()).containsExactly(new StatusReport.Group(GROUP, List.of(1L), 3, null));
        assertThat(orders.views().get(0).rejects().get(0).payload()).isEqualTo("{\"total\": \"" + Shop.MARKUP + "\"}");
        assertThat(status().success())
                .contains("large v1: 2 kept, 1 filtered, 1 rejected, 0 failed")
                .containsPattern("reject +0:3, .* ago, column total: \\S")
                .contains("a \"b\\??[2J: lag 3");
    }

    @Test
    void tellsTheSizeOfAKeyedTablesIndex() throws Exception {
        assertThat(Shop.get(weir, "/metrics", ADMIN).lines())
                .contains(
                        "weir_unique_index_keys{topic=\"orders\",version=\"1\",view=\"totals\"} 4.0",
                        "weir_unique_behind_messages{topic=\"orders\",version=\"1\",view=\"totals\"} 0.0");
        assertThat(status().success()).containsPattern("index +4 keys in \\d");
    }

    @Test
    void namesTheViewOffsetAndCauseOfAHold() throws Exception {
        StatusReport.Topic payments = Shop.topic(Shop.status(weir, ADMIN), "payments");

        assertThat(payments.hold().offset()).isOne();
        assertThat(payments.uncommitted().messages()).isOne();
        assertThat(payments.uncommitted().oldestSeconds()).isStrictlyBetween(0.0, 600.0);
        assertThat(status().success())
                .contains("topic payments (held)")
                .containsPattern("required view amounts failed at partition 0, offset 1: column amount: .*ten");
    }

    @Test
    void namesTheGapAndCauseOfAFailingOptionalView() {
        assertThat(status().success())
                .contains("amounts v1: 1 kept, 0 filtered, 0 rejected, 1 failed")
                .containsPattern("gaps +1 message: 0:1-1")
                .contains("view amounts lacks 1 message; it last failed at partition 0, offset 1: "
                        + "column amount: expected long, found …");
    }

    @Test
    void aTokenSeesOnlyItsTopicsAndPayloadsOnlyIfItMayReadThem() throws Exception {
        assertThat(Shop.status(weir, PUBLISHER).topics())
                .extracting(StatusReport.Topic::name)
                .containsExactly("orders", "refunds");
        assertThat(Shop.get(weir, "/v1/status", PUBLISHER))
                .contains("\"column\":\"total\"")
                .doesNotContain("onerror", "private\\\"", "payments");
        assertThat(Shop.get(weir, "/v1/status", READER)).contains(Shop.MARKUP).doesNotContain("refunds", "payments");
        assertThat(Shop.get(weir, "/metrics", READER)).contains("orders").doesNotContain("refunds", "payments");
        assertThat(weir.get("/v1/status").statusCode()).isEqualTo(401);
        assertThat(weir.get("/metrics").statusCode()).isEqualTo(401);
        assertThat(weir.cli("", "status", "-c", weir.config().toString()).exitCode())
                .isNotZero();

        HttpResponse<String> page = weir.get("/");
        assertThat(page.statusCode()).isEqualTo(200);
        assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                .startsWith("default-src 'none'");
    }

    @Test
    void metricsHaveTheSameFactsAndTheLatencies() throws Exception {
        assertThat(Shop.get(weir, "/metrics", ADMIN).lines())
                .contains(
                        "weir_lake_up 1.0",
                        "weir_messages_total{topic=\"orders\"} 4.0",
                        "weir_topic_problem{kind=\"hold\",topic=\"payments\"} 1.0",
                        "weir_topic_problem{kind=\"hold\",topic=\"orders\"} 0.0",
                        "weir_uncommitted_messages{topic=\"payments\"} 1.0",
                        "weir_view_messages_total{outcome=\"kept\",topic=\"orders\",version=\"1\",view=\"large\"} 2.0",
                        "weir_view_failed_messages{topic=\"refunds\",version=\"1\",view=\"amounts\"} 1.0",
                        "weir_group_lag_messages{group=\"a \\\"b\\\\\\n\u001b[2J\",topic=\"orders\"} 3.0",
                        "weir_ack_seconds_count{topic=\"refunds\"} 2",
                        "weir_commit_seconds_count{topic=\"refunds\"} 2",
                        "weir_delivery_seconds_count{topic=\"refunds\"} 0")
                .anyMatch(line -> line.matches("weir_delivery_seconds_count\\{topic=\"orders\"} [1-4]"));
    }

    @Test
    void theDashboardTheAlertsAndTheManualNameOnlySeriesThatAreServed() throws Exception {
        String metrics = Shop.get(weir, "/metrics", ADMIN);
        Set<String> series = matches("(?m)^weir_\\w+", metrics);
        Set<String> labels = matches("\\w+(?==\")", metrics);
        labels.addAll(List.of("job", "instance"));

        for (String file : List.of("deploy/grafana/weir.json", "deploy/prometheus/alerts.yaml")) {
            String text = Files.readString(Cli.ROOT.resolve(file));
            assertThat(matches("weir_\\w+", text)).as(file).isNotEmpty().isSubsetOf(series);
            assertThat(matches("\\w+(?==~?\\\\?\")|(?<=\\{\\{|\\$labels\\.)\\w+", text))
                    .as(file)
                    .isNotEmpty()
                    .isSubsetOf(labels);
        }
        assertThat(matches("(?m)(?<=^\\| `)weir_\\w+", Files.readString(Cli.ROOT.resolve("docs/monitoring.md"))))
                .isEqualTo(matches("(?<=# TYPE )\\w+", metrics));
    }

    @Test
    void anAgentGetsTheLiveFactsFromTheOwner() throws Exception {
        String yaml = "lake: " + weir.lake() + "\n" + Shop.CONFIG;
        try (WeirProcess agent = new WeirProcess(folder.resolve("agent"), "agent", yaml).start()) {
            // A new process on a busy machine can miss the deadline of its first call.
            Wait.until(
                    "the owner answers",
                    () -> Shop.topic(Shop.status(agent, READER), "orders")
                            .problems()
                            .isEmpty());
            StatusReport report = Shop.status(agent, READER);

            assertThat(report.door().role()).isEqualTo("agent");
            assertThat(Shop.topic(report, "orders").live().owner()).isEqualTo(weir.server());
            assertThat(Shop.get(agent, "/metrics", PUBLISHER))
                    .contains("weir_ack_seconds_count{topic=\"refunds\"} 2\n");
        }
    }

    @Test
    void saysWhenAHeldTopicHasFilledItsLog() throws Exception {
        assertThat(Shop.publish(weir, "overdrafts", "{\"amount\": \"ten\"}").exitCode())
                .isOne();
        assertThat(Shop.problem(weir, "overdrafts", StatusReport.Kind.LOG)).isEmpty();
        String body = "{\"amount\": 1}\n".repeat(2000);
        Wait.until(
                "publishers are refused",
                () -> weir.post("overdrafts", body, "Authorization", "Bearer " + ADMIN)
                                .statusCode()
                        == 429);

        assertThat(Shop.problem(weir, "overdrafts", StatusReport.Kind.LOG)).contains("has reached limits.log");
    }

    @Test
    void namesWhyALogOrACommitCannotBeWrittenUntilItCan() throws Exception {
        // Its own process, as all topics share the log.
        try (WeirProcess own = WeirProcess.run(folder.resolve("mute"), Shop.CONFIG)) {
            own.cli("", "subscribe", "stuck", "--max", "0", "--token", ADMIN);
            Path log = Files.createFile(own.lake().resolve("_weir/log"));
            Path raw = Files.createFile(
                    Files.createDirectories(own.lake().resolve("topics/stuck")).resolve("raw"));
            assertThat(own.post("stuck", "{}", "Authorization", "Bearer " + ADMIN)
                            .statusCode())
                    .isEqualTo(503);
            for (String topic : List.of("stuck", "orders")) {
                assertThat(Shop.problem(own, topic, StatusReport.Kind.LOG))
                        .startsWith("cannot write the log of topic " + topic + ": " + log);
            }
            Files.delete(log);
            Wait.until(
                    "the commit fails",
                    () -> Shop.problem(own, "stuck", StatusReport.Kind.COMMIT).contains(raw.toString()));
            assertThat(own.post("stuck", "{}", "Authorization", "Bearer " + ADMIN)
                            .statusCode())
                    .isEqualTo(200);
            assertThat(Shop.topic(Shop.status(own, ADMIN), "stuck").live().messagesPerSecond())
                    .isPositive();
            Files.delete(raw);
            Wait.until("it has committed", () -> {
                StatusReport.Topic topic = Shop.topic(Shop.status(own, ADMIN), "stuck");
                return topic.problems().isEmpty() && topic.committed().commit() > 0;
            });
        }
    }

    @Test
    void flinkHasTheSameSeries() throws Exception {
        String job = "/jobs/" + flink("/jobs/overview").at("/jobs/0/jid").asText();
        JsonNode vertices = flink(job).get("vertices");

        awaitFlinkMetric(
                job, vertices.get(0), "weir.topic.orders.view.large.version.1.outcome.kept.view_messages_total", "2.0");
        awaitFlinkMetric(job, vertices.get(vertices.size() - 1), "weir.topic.refunds.commit_seconds_count", "2.0");
    }

    @Test
    void saysThatTheLakeHasGoneAndKeepsWhatItLastKnew() throws Exception {
        status().success();
        Path away = Files.move(weir.lake(), folder.resolve("away"));
        Cli status = status();
        String metrics = Shop.get(weir, "/metrics", ADMIN);
        Files.move(away, weir.lake());

        assertThat(status.exitCode()).isOne();
        assertThat(status.out()).contains("cannot read the lake " + weir.lake(), "not mounted", "last read", "2 kept");
        assertThat(metrics).contains("weir_lake_up 0.0\n");
    }

    @Test
    void readsTheLakeWhenNoServerAnswers() throws Exception {
        String nobody = "127.0.0.1:" + Ports.free();
        Cli alone = Cli.inProcess("", "status", "-c", weir.config().toString(), "--server", nobody);
        assertThat(alone.err()).contains("no Weir answers at " + nobody);
        assertThat(alone.success())
                .contains(
                        "from the lake alone",
                        "topic payments (held)",
                        "2 kept, 1 filtered, 1 rejected",
                        "lag 3",
                        "view amounts lacks 1")
                .containsPattern("uncommitted +some, the oldest from");
        Cli withoutFile = Cli.inProcess("", "status", "--server", nobody);
        assertThat(withoutFile.exitCode()).isOne();
        assertThat(withoutFile.err()).contains("with -c FILE");
    }

    private static Cli status(String... options) {
        return weir.cli(
                "",
                Stream.concat(Stream.of("status", "--token", ADMIN), Stream.of(options))
                        .toArray(String[]::new));
    }

    private static Set<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static void awaitFlinkMetric(String job, JsonNode vertex, String name, String value) throws Exception {
        String metrics = job + "/vertices/" + vertex.get("id").asText() + "/subtasks/0/metrics";
        Wait.until(name + " is " + value, () -> {
            Optional<String> id = flink(metrics).findValuesAsText("id").stream()
                    .filter(each -> each.endsWith(name))
                    .findAny();
            return id.isPresent()
                    && flink(metrics + "?get=" + id.get())
                            .at("/0/value")
                            .asText()
                            .equals(value);
        });
    }

    private static JsonNode flink(String path) throws IOException {
        try (Stream<Path> logs = Files.list(weir.folder().resolve("logs"))) {
            String log = Files.readString(logs.findAny().orElseThrow());
            String address = matches("(?<=Rest endpoint listening at )\\S+", log)
                    .iterator()
                    .next();
            try (InputStream in = URI.create("http://" + address + path).toURL().openStream()) {
                return new ObjectMapper().readTree(in);
            }
        }
    }
}

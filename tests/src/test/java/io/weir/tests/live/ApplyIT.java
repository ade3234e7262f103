package io.weir.tests.live;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.grpc.Status;
import io.weir.api.Subscription;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.lake.Lake;
import io.weir.lake.store.FolderStore;
import io.weir.server.status.StatusReport;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Changes to one running Weir. Each case has topics of its own, and a file that names only those. */
@Tag("engines")
class ApplyIT {
    private static final String HEAD = "commit_interval: 300ms\n";
    private static final String NUMBERS = "columns: [{name: n, type: long}]";

    @TempDir
    static Path folder;

    private static WeirProcess weir;

    @BeforeAll
    static void start() throws Exception {
        weir = WeirProcess.run(folder, HEAD + "topics: {declared: {partitions: 2}}");
    }

    @AfterAll
    static void stop() throws Exception {
        try (WeirProcess closed = weir) {
            assertThat(weir.terminate()).isZero();
            assertThat(Cli.inProcess("", "verify", "-c", weir.config().toString())
                            .success())
                    .contains("ok");
            assertThat(weir.log()).doesNotContain("RESTARTING");
        }
    }

    private static Cli apply(String yaml, String... options) throws IOException {
        weir.configure(yaml.contains("commit_interval") ? yaml : HEAD + yaml);
        return Cli.inProcess(
                "",
                Stream.concat(Stream.of("apply", "-c", weir.config().toString()), Stream.of(options))
                        .toArray(String[]::new));
    }

    private static void post(String topic, String body) throws Exception {
        assertThat(weir.post(topic, body).statusCode()).isEqualTo(200);
    }

    private static void await(String... table) {
        weir.cli(
                        "",
                        Stream.of(List.of("wait"), List.of(table), List.of("--until", "now", "--timeout", "2m"))
                                .flatMap(List::stream)
                                .toArray(String[]::new))
                .success();
    }

    private static JsonNode iceberg(String topic, String table) throws Exception {
        return new ObjectMapper()
                .readTree(weir.get("/iceberg/v1/namespaces/" + topic + "/tables/" + table)
                        .body())
                .get("metadata");
    }

    private static long rows(String topic, String table) throws Exception {
        List<String> totals = iceberg(topic, table).findValuesAsText("total-records");
        return totals.isEmpty() ? 0 : Long.parseLong(totals.get(totals.size() - 1));
    }

    private static StatusReport.Topic status(String topic) throws Exception {
        return StatusReport.fromJson(weir.get("/v1/status").body()).topics().stream()
                .filter(each -> each.name().equals(topic))
                .findAny()
                .orElse(null);
    }

    @Test
    void aFileIsComparedAndAppliedWholeOrNotAtAll() throws Exception {
        String file = "topics:\n  first: {views: {v: {" + NUMBERS + "}}}\n";
        assertThat(apply("commit_interval: 1s\n" + file, "--dry-run").success().lines())
                .containsExactly(
                        "topic first: new",
                        "topic first, view v: new",
                        "needs a restart, and is not applied: commit_interval",
                        "not applied, as this is a dry run");
        Cli refused = apply(file + "  declared: {partitions: 3}\n");
        assertThat(refused.exitCode()).isEqualTo(2);
        assertThat(refused.err()).contains("weir.yaml:4", "cannot change to 3");
        assertThat(status("first")).isNull();

        assertThat(apply(file).success()).endsWith("applied\n");
        assertThat(apply(file).success()).isEqualTo("nothing to apply\n");
        post("first", "{\"n\":1}");
        await("first", "v");
        assertThat(rows("first", "v")).isOne();

        assertThat(apply(file.replace("long}", "long}, {name: m, type: int}")).success())
                .contains("earlier rows have NULL for m");
        assertThat(weir.cli("", "backfill", "first", "v").err()).contains("raise the view's version");
        assertThat(apply(file.replace("v: {", "v: {version: 2, "), "--dry-run").err())
                .contains("add \"backfill: true\"");
        assertThat(Cli.inProcess("", "check", "-c", weir.config().toString()).err())
                .contains("add \"backfill: true\"");
    }

    @Test
    void aMendedViewReleasesItsHoldAndNoPublishFails() throws Exception {
        String file = "topics: {held: {views: {v: {required: true, on_error: fail, " + NUMBERS + "}}}}";
        apply(file).success();
        try (Load load = new Load(weir.client(), "held", 1, Duration.ofMillis(20))) {
            load.awaitMoreAcks(100);
            post("held", "{\"n\":\"ten\"}");
            Wait.until("the topic is held", () -> status("held").hold() != null);
            long epoch = new Lake(new FolderStore(weir.lake()))
                    .decisions("held")
                    .last()
                    .orElseThrow()
                    .epoch();
            Cli timedOut = weir.cli("", "wait", "held", "v", "--until", "now", "--timeout", "1s");
            assertThat(timedOut.exitCode()).isOne();
            assertThat(timedOut.err()).contains("topic held is held");

            apply(file.replace("fail", "reject")).success();
            assertThat(status("held").hold()).isNull();
            load.awaitMoreAcks(100);
            long total = load.finish();
            await("held", "v");

            assertThat(rows("held", "v")).isEqualTo(total);
            assertThat(rows("held", "v_rejects")).isOne();
            assertThat(status("held").views().get(0).rejectCauses())
                    .singleElement()
                    .satisfies(cause -> assertThat(cause.reason()).doesNotContain("ten"));
            assertThat(new Lake(new FolderStore(weir.lake()))
                            .decisions("held")
                            .last()
                            .orElseThrow()
                            .epoch())
                    .isEqualTo(epoch);
        }
    }

    @Test
    void aRaisedVersionGetsTheNameOnceTheWriteTasksHaveFilledIt() throws Exception {
        apply("topics: {raised: {views: {v: {" + NUMBERS + "}}}}").success();
        post("raised", "{\"n\":1}\n".repeat(60_000));
        await("raised", "v");
        try (Load load = new Load(weir.client(), "raised", 1, Duration.ofMillis(50))) {
            assertThat(apply(
                                    "topics: {raised: {views: {v: {version: 2, backfill: true, columns: [{name: n, type: string}]}}}}")
                            .success())
                    .contains("version 1 to 2, filled from kept messages");
            AtomicLong highest = new AtomicLong(60_000);
            Wait.until("the name has moved", () -> {
                long rows = rows("raised", "v");
                assertThat(rows).isGreaterThanOrEqualTo(highest.getAndSet(rows));
                return iceberg("raised", "v").get("location").asText().endsWith("v_v2");
            });
            long total = 60_000 + load.finish();
            await("raised", "v");

            assertThat(rows("raised", "v")).isEqualTo(total);
            assertThat(status("raised").views())
                    .singleElement()
                    .extracting(StatusReport.View::version)
                    .isEqualTo(2);
            assertThat(status("raised").problems()).isEmpty();
            assertThat(weir.get("/v1/topics/raised/complete?view=v_v1").body()).contains("gets no more messages");
            assertThat(weir.cli("", "drop", "view", "raised", "v", "1").success())
                    .contains("files");
        }
    }

    @Test
    void aTableIsCompleteUpToItsFirstGapAndByEventTime() throws Exception {
        Instant before = Instant.now();
        post("timed", "{\"at\":\"2020-01-01T00:00:00Z\"}\n{\"at\":\"2999-01-01T00:00:00Z\"}");
        await("timed");
        Instant reached = status("timed").completeUntil();
        Wait.until(
                "it moves on though the topic is idle",
                () -> status("timed").completeUntil().isAfter(reached));

        apply(
                        "topics: {timed: {views: {v: {columns: [{name: at, type: timestamp not null}], event_time: at, lateness: 1h}}}}")
                .success();
        assertThat(status("timed").views().get(0).completeUntil()).isBetween(before, reached);
        String path = "/v1/topics/timed/complete?view=v&until=";
        String longAgo = Instant.now().minusSeconds(3600).toString();
        assertThat(weir.get(path + longAgo).body()).contains("\"complete\":false", "weir backfill timed v");
        weir.cli("", "backfill", "timed", "v").success();

        assertThat(weir.get(path + longAgo.replace("Z", "+00:00")).body()).contains("\"complete\":true");
        assertThat(weir.get(path + "now").body())
                .contains("\"complete\":false", "with the view's lateness, has not come");
        StatusReport.View view = status("timed").views().get(0);
        assertThat(view.late()).isOne();
        assertThat(view.eventCompleteUntil()).isEqualTo(view.completeUntil().minusSeconds(3600));
        assertThat(Instant.parse(iceberg("timed", "v")
                        .at("/properties/weir.complete_until")
                        .asText()))
                .isBetween(before, reached);
        assertThat(weir.get("/metrics").body()).contains("weir_view_event_complete_until_seconds{topic=\"timed\"");
        assertThat(weir.get(path + "soon").statusCode()).isEqualTo(400);
        assertThat(weir.get("/v1/topics/timed/complete?veiw=v").statusCode()).isEqualTo(400);
        assertThat(weir.get("/v1/topics/timed/complete?view=w").statusCode()).isEqualTo(404);
    }

    @Test
    void theNameOfARemovedTopicIsFreeForOtherSettings() throws Exception {
        apply("topics: {again: {partitions: 3, views: {v: {" + NUMBERS + "}}}}").success();
        post("again", "{\"n\":1,\"secret\":\"old-message\"}");
        await("again", "v");
        assertThat(weir.post("again", "{\"n\":2,\"secret\":\"old-message\"}", "Idempotency-Key", "k")
                        .statusCode())
                .isEqualTo(200);

        assertThat(weir.cli("", "drop", "topic", "again", "--remove").success()).startsWith("removed topic again");
        assertThat(status("again")).isNull();
        assertThat(weir.get("/iceberg/v1/namespaces").body()).doesNotContain("again");
        assertThat(Cli.inProcess("", "verify", "-c", weir.config().toString()).success())
                .doesNotContain("again");
        try (Stream<Path> files = Files.walk(weir.lake().resolve("_weir/log"))) {
            assertThat(files.filter(Files::isRegularFile))
                    .noneSatisfy(file -> assertThat(file).content(ISO_8859_1).contains("old-message"));
        }

        apply("topics: {again: {partitions: 1, views: {v: {columns: [{name: s, type: string}]}}}}")
                .success();
        assertThat(weir.post("again", "{\"s\":\"new\"}", "Idempotency-Key", "k").body())
                .contains("\"accepted\":1");
        await("again", "v");
        assertThat(rows("again", "v")).isOne();
        assertThat(status("again").problems()).isEmpty();
        assertThat(weir.cli("", "subscribe", "again", "--from", "earliest", "--max", "1", "--envelope")
                        .success())
                .contains("\"offset\":0", "new");

        weir.cli("", "drop", "topic", "again", "--remove").success();
        post("again", "{}");
        assertThat(status("again").live().nextOffsets()).hasSize(4);
    }

    @Test
    void aTopicOfBytesBecomesJson() throws Exception {
        apply("topics: {opaque: {format: bytes, partitions: 1}}").success();
        post("opaque", "not\njson");
        assertThat(weir.post("opaque", "{\"n\":1}", "Weir-Key", "k").statusCode())
                .isEqualTo(200);
        await("opaque");

        apply("topics: {opaque: {partitions: 1, views: {v: {backfill: true, " + NUMBERS + "}}}}")
                .success();
        assertThat(weir.post("opaque", "not json").statusCode()).isBetween(400, 422);
        await("opaque", "v");

        assertThat(List.of(rows("opaque", "v"), rows("opaque", "v_rejects"))).containsExactly(1L, 1L);
        assertThat(weir.cli("", "subscribe", "opaque", "--from", "earliest", "--max", "1", "--envelope")
                        .success())
                .contains("\"payload\":\"not\\njson\"");
        assertThat(weir.cli("", "subscribe", "opaque", "--from", "earliest", "--max", "1")
                        .success())
                .isEqualTo("not\njson\n");
        assertThat(weir.cli("", "subscribe", "opaque", "--from", "earliest", "--max", "1", "--key", "k")
                        .success())
                .isEqualTo("{\"n\":1}\n");
    }

    @Test
    void theHourlyExampleWaitsAndThenReads() throws Exception {
        Path example = Cli.ROOT.resolve("examples/hourly");
        apply(Files.readString(example.resolve("weir.yaml")).replaceAll("(?m)^(lake|commit_interval):.*", ""))
                .success();
        post("orders", Files.readString(example.resolve("sample.ndjson")));
        await("orders");
        ProcessBuilder job = Cli.launcher(folder);
        job.environment().merge("PATH", ":" + Cli.ROOT.resolve("bin"), String::concat);

        assertThat(Cli.run(job.command(example.resolve("revenue").toString(), "2026-03-01T09"))
                        .success()
                        .lines())
                .containsExactly("country,orders,revenue", "DE,2,30.50");
    }

    @Test
    void aVersionThatFailedStaysWithoutTheNameOnceTheMessagesHaveExpired() throws Exception {
        String file = "topics: {failing: {partitions: 1, views: {v: {columns: [{name: n, type: string}]}}}}";
        apply(file).success();
        post("failing", "{\"n\":\"x\"}");
        await("failing", "v");
        String raised = file.replace("v: {", "v: {version: 2, backfill: true, on_error: fail, ")
                .replace("string", "int");
        apply(raised).success();
        Wait.until(
                "the failure is known",
                () -> status("failing").problems().toString().contains("fails at"));

        apply(raised.replace("partitions: 1", "partitions: 1, retention: {segments: 1s, raw: 1s}"))
                .success();
        Wait.until(
                "the message has expired",
                () -> weir.get("/v1/topics/failing/complete?view=v_v2").body().contains("no longer kept"));
        post("failing", "{\"n\":\"1\"}");
        await("failing", "v");

        assertThat(iceberg("failing", "v").get("location").asText()).endsWith("v_v1");
        assertThat(rows("failing", "v")).isEqualTo(2);
        Wait.until(
                "status tells why",
                () -> status("failing").problems().toString().contains("view v lacks 1 message"));
    }

    @Test
    void aSubscriberNeitherBringsARemovedTopicBackNorReadsItsSuccessor() throws Exception {
        post("followed", "{}");
        try (WeirClient client = weir.client();
                Subscription early = client.subscriber("followed").open();
                Subscription late = client.subscriber("followed").open()) {
            weir.cli("", "drop", "topic", "followed", "--remove").success();
            assertThatThrownBy(() -> early.poll(Duration.ofMinutes(1)))
                    .isInstanceOfSatisfying(
                            WeirException.class, e -> assertThat(e.code()).isEqualTo(Status.Code.NOT_FOUND));
            assertThat(status("followed")).isNull();

            post("followed", "{}\n".repeat(20));
            assertThatThrownBy(() -> late.poll(Duration.ofMinutes(1))).hasMessageContaining("has been removed");
        }
    }
}

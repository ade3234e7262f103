package io.weir.tests.publish;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import io.weir.lake.store.FolderStore;
import io.weir.lake.topic.Topics;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.WeirProcess;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** CSV, webhooks and Python's JSON, through both doors. */
class InputsIT {
    private static final String EXPORT =
            "Orders of March\r\n\r\nOrder ID;Total;City\r\n7;1.200,50;Zürich\r\n8;;Bern\r\n";

    @TempDir
    static Path folder;

    private static WeirProcess weir;

    @BeforeAll
    static void start() throws Exception {
        String orders =
                "{views: {v: {columns: [{name: order_id, type: int}, {name: total, type: 'decimal(9,2)', format: '1.200,00'}, {name: city, type: string}]}}}";
        weir = WeirProcess.run(
                folder,
                Files.readString(Cli.ROOT.resolve("examples/webhook/weir.yaml")) + """
                  posted: %s
                  published: %s
                  floats: {allow_nan: true, schema: {v: double}}
                  lines: {format: bytes}
                commit_interval: 200ms
                """.formatted(orders, orders));
    }

    @AfterAll
    static void stop() throws Exception {
        weir.close();
    }

    private static Committed committed(String topic) throws Exception {
        try (WeirClient client = weir.client()) {
            client.awaitCommit(topic);
        }
        return Committed.in(weir.lake(), topic);
    }

    private static List<String> query(String topic, String columns) throws Exception {
        committed(topic);
        return DuckDb.query("SELECT concat_ws('|', " + columns + ") FROM "
                + DuckDb.glob(weir.lake().resolve("topics/" + topic + "/views")) + " ORDER BY 1");
    }

    private static List<String> topics() throws Exception {
        return new Topics(new FolderStore(weir.lake())).names();
    }

    @Test
    void aPartnersExportGoesInOverHttp() throws Exception {
        byte[] export = EXPORT.getBytes(ISO_8859_1);
        HttpResponse<String> refused = weir.post("posted", export, "Content-Type", "text/csv");
        assertThat(refused.statusCode()).isEqualTo(400);
        assertThat(refused.body()).contains("line 4: the text is not UTF-8", "charset");
        assertThat(weir.post("posted", export, "Content-Type", "Text/CSV; Charset=\"windows-1252\"")
                        .body())
                .contains("\"accepted\":2");
        assertThat(query("posted", "order_id, total, city")).containsExactly("7|1200.50|Zürich", "8|Bern");
    }

    @Test
    void aPartnersExportGoesInOnceFromTheCommandLine() throws Exception {
        String file = Files.writeString(folder.resolve("March.CSV"), EXPORT, ISO_8859_1)
                .toString();
        Cli refused = weir.cli("", "publish", "published", file);
        assertThat(refused.err()).contains(file + ": line 4: the text is not UTF-8", "--encoding");
        assertThat(refused.exitCode()).isOne();
        for (String counts : List.of("2 stored, 0 duplicate", "0 stored, 2 duplicate")) {
            assertThat(weir.cli("", "publish", "published", file, "--encoding", "latin1", "--resume")
                            .success())
                    .startsWith(counts);
        }
        assertThat(query("published", "order_id, total, city")).containsExactly("7|1200.50|Zürich", "8|Bern");
    }

    @Test
    void aTopicOfBytesTakesCsvAsItIs() throws Exception {
        weir.cli(
                        "",
                        "publish",
                        "lines",
                        Files.writeString(folder.resolve("lines.csv"), "a,b\n1,2\n")
                                .toString())
                .success();
        assertThat(weir.post("lines", "c,d\n3,4", "Content-Type", "text/csv").statusCode())
                .isEqualTo(200);
        assertThat(committed("lines").payloads()).containsExactlyInAnyOrder("a,b", "1,2", "c,d\n3,4");
    }

    @Test
    void aRefusedRequestMakesNoTopic() throws Exception {
        assertThat(weir.post("never", "a,b\n1,2\n").body()).contains("Content-Type: text/csv");
        assertThat(weir.post("never", "").statusCode()).isEqualTo(400);
        assertThat(weir.post("never", "a,a\n1,2\n", "Content-Type", "text/csv").statusCode())
                .isEqualTo(400);
        assertThat(weir.post("never", "{broken\n").statusCode()).isEqualTo(422);
        for (String input : List.of("", "a,b\n1,2\n", "{broken\n")) {
            Cli refused = weir.cli(input, "publish", "never", "--wait");
            assertThat(refused.exitCode()).isOne();
            assertThat(refused.err()).startsWith("stdin:");
        }
        assertThat(topics()).doesNotContain("never");
    }

    @Test
    void theRequestThatMakesATopicIsStoredWholeAndOnce() throws Exception {
        List<String> messages = IntStream.range(0, 60_000)
                .mapToObj(n -> "{\"number\":" + n + "}")
                .toList();
        String body = messages.stream().collect(Collectors.joining("\n", "{broken\n", ""));
        assertThat(weir.post("made", body, "Idempotency-Key", "k").body())
                .startsWith("{\"accepted\":60000,\"duplicates\":0,\"rejected\":[{\"line\":1,");
        assertThat(weir.post("made", body, "Idempotency-Key", "k").body())
                .startsWith("{\"accepted\":0,\"duplicates\":60000");
        assertThat(committed("made").payloads()).isEqualTo(messages);
        assertThat(weir.cli(body, "publish", "made_too").out()).isEqualTo("60000 stored, 0 duplicate, 1 rejected\n");
        assertThat(committed("made_too").payloads()).hasSameSizeAs(messages);
    }

    @Test
    void aWebhooksOwnHeadersAreKeptAndItsRetryIsADuplicate() throws Exception {
        String sample = Files.readString(Cli.ROOT.resolve("examples/webhook/sample.ndjson"));
        for (String delivery : List.of("d-1", "d-2")) {
            assertThat(weir.post(
                                    "webhook",
                                    sample,
                                    "x-github-event",
                                    "star",
                                    "X-GitHub-Delivery",
                                    delivery,
                                    "X-Other",
                                    "no",
                                    "Cookie",
                                    "secret",
                                    "Idempotency-Key",
                                    "k")
                            .statusCode())
                    .isEqualTo(200);
        }
        assertThat(query("webhook", "event, delivery, action, repository"))
                .containsExactly("star|d-1|created|example/shop");
        assertThat(committed("webhook").messages().get(0).headers())
                .isEqualTo(Map.of("X-GitHub-Event", "star", "X-GitHub-Delivery", "d-1"));
    }

    @Test
    void aCredentialCannotBeKept() throws Exception {
        for (String header : List.of("Authorization", "cookie", "X-Gitlab-Token", "X-API-Key")) {
            Path config = Files.writeString(
                    folder.resolve("kept.yaml"), "lake: l\ntopics: {t: {keep_headers: [X-Author, " + header + "]}}");
            assertThat(Cli.inProcess("", "check", "-c", config.toString()).err())
                    .contains(header + " holds a credential");
        }
    }

    @Test
    void onlyATopicThatAllowsNanTakesIt() throws Exception {
        assertThat(weir.post("floats", "{\"v\":NaN}").statusCode()).isEqualTo(200);
        weir.cli("{\"v\": -Infinity}", "publish", "floats").success();
        assertThat(query("floats", "v")).containsExactly("-inf", "nan");
        assertThat(weir.post("posted", "{\"v\":NaN}").body()).contains("allow_nan");
    }
}

package io.weir.tests.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.api.WeirClient;
import io.weir.lake.Lake;
import io.weir.lake.store.FolderStore;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.WeirProcess;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HttpPublishIT {
    @TempDir
    static Path folder;

    private static final String SHOP = "https://shop.example.com";
    private static final String ALLOW_ORIGIN = "Access-Control-Allow-Origin";

    private static WeirProcess weir;

    @BeforeAll
    static void start() throws Exception {
        weir = WeirProcess.run(folder, """
                commit_interval: 200ms
                limits: {message: 1KiB, request: 64KiB, json_depth: 8, topics: 12}
                topics:
                  blobs: {format: bytes, partitions: 1}
                  typed:
                    schema: {id: long not null}
                """);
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

    private static void assertAnswer(HttpResponse<String> response, int status, String... parts) {
        assertThat(response.body()).contains(parts);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
    }

    private static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (GZIPOutputStream gzip = new GZIPOutputStream(out)) {
            gzip.write(plain);
        }
        return out.toByteArray();
    }

    @Test
    void aKeyAndHeadersApplyToEveryMessage() throws Exception {
        assertAnswer(
                weir.post("keyed", "{\"n\":1}\n{\"n\":2}", "Weir-Key", "k", "Weir-Header-Source", "shop"),
                200,
                "{\"accepted\":2,\"duplicates\":0,\"rejected\":[]}");
        assertThat(committed("keyed").messages()).hasSize(2).allSatisfy(message -> {
            assertThat(message.key()).isEqualTo("k");
            assertThat(message.headers()).isEqualTo(Map.of("source", "shop"));
        });
    }

    @Test
    void onlyThePagesOfAnAllowedOriginMayPublish() throws Exception {
        assertThat(preflight(weir, SHOP).headers().firstValue(ALLOW_ORIGIN))
                .as("by default")
                .isEmpty();

        String yaml = "lake: " + weir.lake() + "\nhttp: {allowed_origins: [\"" + SHOP + "\"]}\n";
        try (WeirProcess door = new WeirProcess(folder.resolve("agent"), "agent", yaml).start()) {
            HttpResponse<String> allowed = preflight(door, SHOP);
            assertThat(allowed.statusCode()).isEqualTo(200);
            assertThat(allowed.headers().firstValue(ALLOW_ORIGIN)).hasValue(SHOP);
            assertThat(allowed.headers().firstValue("Access-Control-Allow-Methods"))
                    .hasValue("POST");
            assertThat(allowed.headers()
                            .firstValue("Access-Control-Allow-Headers")
                            .orElseThrow()
                            .split(","))
                    .containsExactlyInAnyOrder("*", "Authorization");

            HttpResponse<String> posted = door.post("clicks", "{}", "Origin", SHOP);
            assertAnswer(posted, 200, "\"accepted\":1");
            assertThat(posted.headers().firstValue(ALLOW_ORIGIN)).hasValue(SHOP);

            for (String other : List.of("https://other.example.com", "https://shop-example.com", SHOP + ".test")) {
                assertThat(preflight(door, other).headers().firstValue(ALLOW_ORIGIN))
                        .as(other)
                        .isEmpty();
            }
            assertThat(door.get("/metrics", "Origin", SHOP).headers().firstValue(ALLOW_ORIGIN))
                    .isEmpty();
        }
    }

    private static HttpResponse<String> preflight(WeirProcess door, String origin) throws Exception {
        return door.options(
                "/v1/topics/clicks/messages",
                "Origin",
                origin,
                "Access-Control-Request-Method",
                "POST",
                "Access-Control-Request-Headers",
                "authorization,weir-key");
    }

    @Test
    void badLinesAreNamedAndTheRestAreKept() throws Exception {
        String body = "{\"n\":1}\n{\"n\":\n{\"n\":\"" + "x".repeat(2000) + "\"}\n{\"n\":" + "[".repeat(9)
                + "]".repeat(9) + "}\n{\"n\":5}\n";
        HttpResponse<String> response = weir.post("mixed", body);

        assertAnswer(response, 422, "\"accepted\":2");
        JsonNode rejected = new ObjectMapper().readTree(response.body()).get("rejected");
        assertThat(rejected.findValuesAsText("line")).containsExactly("2", "3", "4");
        assertThat(rejected.get(1).get("reason").asText()).contains("limits.message");
        assertThat(rejected.get(2).get("reason").asText()).contains("limits.json_depth");
        assertThat(committed("mixed").payloads()).containsExactly("{\"n\":1}", "{\"n\":5}");
    }

    @Test
    void aSchemaNamesTheFieldAtFault() throws Exception {
        assertAnswer(
                weir.post("typed", "{\"id\":1}\n{\"id\":\"x\"}"), 422, "\"accepted\":1", "\"line\":2,\"field\":\"id\"");
        committed("typed");
        assertThat(DuckDb.query("SELECT id FROM " + DuckDb.glob(weir.lake().resolve("topics/typed/views/records"))))
                .containsExactly("1");
    }

    @Test
    void anIdempotencyKeyMakesARetrySafe() throws Exception {
        String body = "{\"n\":1}\nbroken\n{\"n\":2}";
        assertAnswer(
                weir.post("once", body, "Idempotency-Key", "a"), 422, "\"accepted\":2,\"duplicates\":0", "\"line\":2");
        assertAnswer(
                weir.post("once", gzip(body.getBytes(UTF_8)), "Idempotency-Key", "a", "Content-Encoding", "gzip"),
                422,
                "\"accepted\":0,\"duplicates\":2",
                "\"line\":2");
        assertAnswer(weir.post("once", body.replace('2', '3'), "Idempotency-Key", "a"), 409, "another body");
        assertAnswer(weir.post("once", body, "Idempotency-Key", "a", "Weir-Key", "k"), 409, "another body");
        assertAnswer(weir.post("once", "{\"n\":1}", "Idempotency-Key", "b"), 200, "\"accepted\":1");
        assertThat(committed("once").payloads()).containsExactlyInAnyOrder("{\"n\":1}", "{\"n\":2}", "{\"n\":1}");
    }

    @Test
    void aRequestOverItsLimitStoresNothing() throws Exception {
        byte[] large = "{\"n\":1}\n".repeat(10_000).getBytes(UTF_8);
        assertAnswer(weir.post("large", gzip(large), "Content-Encoding", "gzip"), 413, "limits.request");
        assertAnswer(weir.post("large", new byte[20 << 20]), 413, "limits.request");
        assertThatThrownBy(() -> committed("large")).hasMessage("there is no topic large");
    }

    @Test
    void aTopicOfBytesTakesABodyWholeOrByLine() throws Exception {
        assertAnswer(weir.post("blobs", "one\ntwo"), 200, "\"accepted\":1");
        assertAnswer(
                weir.post("blobs", gzip("\uFEFFthree".getBytes(UTF_8)), "Content-Encoding", "gzip"),
                200,
                "\"accepted\":1");
        assertAnswer(weir.post("blobs", "four\nfive", "Content-Type", "application/x-ndjson"), 200, "\"accepted\":2");
        assertThat(committed("blobs").payloads()).containsExactly("one\ntwo", "\uFEFFthree", "four", "five");
    }

    @ParameterizedTest
    @ValueSource(strings = {"..", ".hidden", "a%2Fb", "%2e%2e", "a%20b", "a;b"})
    void aTopicNameCannotLeaveItsFolder(String name) throws Exception {
        assertAnswer(weir.post(name, "{}"), 400, "{\"error\":");
    }

    @Test
    void namesThatCollideInSqlAreRefused() throws Exception {
        assertAnswer(weir.post("a-b", "{}"), 200, "\"accepted\":1");
        assertAnswer(weir.post("A.b", "{}"), 400, "collide", "a-b");
    }

    @Test
    void otherMistakesGetAnAnswerInWords() throws Exception {
        assertAnswer(weir.get("/healthz"), 200, "ok");
        assertAnswer(weir.get("/v1/topics/t/messages"), 405, "POST");
        assertAnswer(weir.get("/v1/nothing"), 404, "no such route");
        assertAnswer(weir.post("typed", "{}", "Content-Encoding", "br"), 415, "gzip or zstd");
        assertAnswer(weir.post("typed", ""), 400, "empty");
    }

    @Test
    void aPortInUseEndsTheSecondStartAndLeavesTheFirst() throws Exception {
        Cli second = Cli.process(folder, "run");

        assertThat(second.exitCode()).isEqualTo(1);
        assertThat(second.err().lines()).singleElement().asString().contains(weir.server(), "in use", "listen.grpc");
        assertThat(new Lake(new FolderStore(weir.lake())).runs().last()).isEqualTo(1);
        assertAnswer(weir.post("a-b", "{}"), 200, "\"accepted\":1");
    }

    @Test
    void aMistakeInTheConfigurationEndsWithItsLine() throws Exception {
        Files.writeString(folder.resolve("misspelt.yaml"), "lake: ./lake\ncomit_interval: 1s\n");
        Cli misspelt = Cli.process(folder, "run", "-c", "misspelt.yaml");
        assertThat(misspelt.exitCode()).isEqualTo(2);
        assertThat(misspelt.err().lines())
                .singleElement()
                .asString()
                .contains("misspelt.yaml:2", "comit_interval", "did you mean \"commit_interval\"");

        Files.writeString(
                folder.resolve("changed.yaml"), "lake: ./lake\ntopics:\n  blobs: {format: bytes, partitions: 2}\n");
        Cli changed = Cli.process(folder, "run", "-c", "changed.yaml");
        assertThat(changed.exitCode()).isEqualTo(2);
        assertThat(changed.err().lines())
                .singleElement()
                .asString()
                .contains("changed.yaml:3", "has 1 partitions", "cannot change to 2");
    }
}

package io.weir.tests.publish;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.luben.zstd.Zstd;
import io.weir.lake.manifest.Artifact;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sends input to a real server, and reads back what it stored. */
class PublishIT {
    private static final String CONFIG = """
            commit_interval: 300ms
            limits: {message: %s, request_messages: 100}
            topics:
              forms: {partitions: 1}
              text: {partitions: 1, format: bytes}
              checked: {partitions: 1, schema: {n: int not null}}
              raised: {partitions: 1}
              piped: {partitions: 1}
            """;
    private static final String A = "{\"n\":1,\"city\":\"Zürich 😀\"}";
    private static final String B = "{\"n\":2}";
    private static final String PRETTY = "{\n  \"n\": [\n    3\n  ]\n}";
    private static final String CLEAN = A + "\n" + B + "\n";
    private static final String LARGE = "{\"n\":0,\"text\":\"" + "x".repeat(1500) + "\"}";

    /** Too large for the server before and after its limit is raised, whichever test runs first. */
    private static final String HUGE = "\"" + "x".repeat(5000) + "\"";

    @TempDir
    static Path folder;

    private static WeirProcess weir;

    @BeforeAll
    static void start() throws Exception {
        weir = WeirProcess.run(folder, CONFIG.formatted(1000));
    }

    @AfterAll
    static void stop() throws InterruptedException {
        weir.close();
    }

    /** @param problem the reason for line 2; empty if there is none */
    private record Form(byte[] input, String problem, List<String> messages) {
        static Form good(byte[] input) {
            return new Form(input, "", List.of(A, B));
        }

        static Form broken(String secondLine, String problem) {
            return new Form(utf8(A + "\n" + secondLine + "\n" + B), problem, List.of(A, B));
        }
    }

    private static List<Form> forms() throws IOException {
        byte[] oneLine = gzip(A + "\n");
        return List.of(
                Form.good(utf8(CLEAN)),
                Form.good(utf8("\uFEFF" + A + "\r\n\r\n" + B)),
                Form.good(("\uFEFF" + CLEAN).getBytes(UTF_16LE)),
                Form.good(("\uFEFF" + CLEAN).getBytes(UTF_16BE)),
                Form.good(utf8(A + B)),
                Form.good(utf8("[" + A + "," + B + "]")),
                Form.good(utf8("[\n  " + A + ",\n  " + B + "\n]\n")),
                Form.good(gzip(CLEAN)),
                Form.good(Zstd.compress(utf8(CLEAN))),
                new Form(utf8(PRETTY + "\n" + PRETTY), "", List.of(PRETTY, PRETTY)),
                new Form(utf8("[1,2]\n[3]\n"), "", List.of("[1,2]", "[3]")),
                Form.broken("{\"n\":oops}", "not valid JSON"),
                Form.broken("{\"n\":", "cut off"),
                Form.broken(PRETTY.replace("]", ""), "lines 2 to 6"),
                Form.broken(HUGE, "limits.message"),
                Form.broken("[".repeat(300) + "]".repeat(300), "limits.json_depth"),
                new Form((B + "\n{\"city\":\"Zürich\"}\n" + B).getBytes(ISO_8859_1), "UTF-8", List.of(B, B)),
                new Form(Arrays.copyOf(oneLine, oneLine.length - 4), "gzip data is cut off", List.of(A)));
    }

    @Test
    void everyFormStoresTheSameThroughBothDoors() throws Exception {
        List<String> expected = new ArrayList<>();
        for (Form form : forms()) {
            int rejected = form.problem().isEmpty() ? 0 : 1;
            String file = file(form.input());
            Cli cli = weir.cli("", "publish", "forms", file);
            HttpResponse<String> http = weir.post("forms", form.input());
            JsonNode answer = new ObjectMapper().readTree(http.body());

            assertThat(cli.out())
                    .isEqualTo(form.messages().size() + " stored, 0 duplicate, " + rejected + " rejected\n");
            assertThat(cli.exitCode()).isEqualTo(rejected);
            assertThat(http.statusCode()).isEqualTo(rejected == 0 ? 200 : 422);
            assertThat(answer.path("accepted").asInt())
                    .isEqualTo(form.messages().size());
            assertThat(cli.err())
                    .contains(form.problem())
                    .isEqualTo(
                            rejected == 0
                                    ? ""
                                    : file + ":2: "
                                            + answer.at("/rejected/0/reason").asText() + "\n");
            assertThat(answer.at("/rejected/0/line").asInt()).isEqualTo(2 * rejected);
            expected.addAll(form.messages());
            expected.addAll(form.messages());
        }
        weir.cli(B, "publish", "forms", "--wait").success();
        expected.add(B);

        Committed committed = Committed.in(weir.lake(), "forms");
        assertThat(committed.payloads()).isEqualTo(expected);
        Stream<String> segments = committed.paths(Artifact.Kind.SEGMENT).stream()
                .map(path -> weir.lake().resolve(path).toString());
        assertThat(Cli.inProcess("", Stream.concat(Stream.of("cat"), segments).toArray(String[]::new))
                        .success())
                .isEqualTo(String.join("\n", expected) + "\n");
    }

    @ParameterizedTest
    @CsvSource({"'', empty input", "'id,name', CSV"})
    void anotherFormatIsRefusedAndTheNextFileStillGoes(String input, String found) throws Exception {
        Cli cli = weir.cli(input, "publish", "other", "-", file(utf8(B)));
        assertThat(cli.err()).startsWith("stdin: found " + found).contains("expected JSON");
        assertThat(cli).isEqualTo(new Cli(1, "1 stored, 0 duplicate, 0 rejected\n", cli.err()));

        HttpResponse<String> http = weir.post("other", input);
        assertThat(http.statusCode()).isEqualTo(400);
        assertThat(http.body()).contains("found " + found);
    }

    @Test
    void aTopicOfBytesTakesLines() throws IOException {
        String file = file(utf8("a,b\r\n\n" + HUGE + "\n{c"));
        assertThat(weir.cli("", "publish", "text", file, "--resume").out())
                .isEqualTo("2 stored, 0 duplicate, 1 rejected\n");
        assertThat(weir.cli("", "publish", "text", file, "--resume", "--wait").out())
                .isEqualTo("0 stored, 2 duplicate, 1 rejected\n");
        assertThat(Committed.in(weir.lake(), "text").payloads()).containsExactly("a,b", "{c");
        assertThat(weir.cli("a", "publish", "text", "--key", "$.a").exitCode()).isEqualTo(2);
    }

    @Test
    void aSecondRunWithResumeAddsNothingAndSaysWhatItCannotTell() throws IOException {
        String file = file(utf8((A + "\n").repeat(5000) + "{\"n\":\"x\"}\n{broken\n" + B));
        Cli first = weir.cli("", "publish", "checked", file, "--resume", "--key", "$.city");
        assertThat(first.out()).isEqualTo("5001 stored, 0 duplicate, 2 rejected\n");
        assertThat(first.err()).contains(file + ":5001: n: ", file + ":5002: not valid JSON");

        Cli second = weir.cli("", "publish", "checked", file, "--resume", "--key", "$.city", "--wait");
        assertThat(second.out()).isEqualTo("0 stored, 5002 duplicate, 1 rejected\n");
        assertThat(second.err()).contains(file + ":5002: not valid JSON", "reported as rejected");
        assertThat(Committed.in(weir.lake(), "checked").messages())
                .hasSize(5001)
                .filteredOn(message -> "Zürich 😀".equals(message.key()))
                .hasSize(5000);
    }

    /** The two share one restart, which is the slow part. */
    @Test
    void aPipeAndAResumeBothOutliveARestartWithAHigherLimit() throws Exception {
        String file = file(utf8(A + "\n" + LARGE + "\n" + B));
        assertThat(weir.cli("", "publish", "raised", file, "--resume").out())
                .isEqualTo("2 stored, 0 duplicate, 1 rejected\n");
        Path err = folder.resolve("pipe.err");
        Process pipe = Cli.launcher(folder, "publish", "piped", "--wait", "--server", weir.server())
                .redirectError(err.toFile())
                .start();
        try {
            try (PrintStream lines = new PrintStream(pipe.getOutputStream(), true, UTF_8)) {
                lines.println(A);
                Wait.until(
                        "the first line is committed",
                        () -> !Committed.in(weir.lake(), "piped").payloads().isEmpty());
                weir.kill();
                lines.println(B);
                Wait.until(
                        "publish tells of the outage",
                        () -> Files.readString(err).contains("retrying"));
                weir.configure(CONFIG.formatted(2000));
                weir.start();
            }
            assertThat(pipe.getInputStream()).hasContent("2 stored, 0 duplicate, 0 rejected\n");
            assertThat(pipe.waitFor()).isZero();
        } finally {
            pipe.destroyForcibly();
        }
        assertThat(err).content().endsWith("weir: the server is back; carrying on\n");
        assertThat(Committed.in(weir.lake(), "piped").payloads()).containsExactly(A, B);

        assertThat(weir.cli("", "publish", "raised", file, "--resume", "--wait").out())
                .startsWith("0 stored");
        assertThat(Committed.in(weir.lake(), "raised").payloads()).containsExactly(A, B);
    }

    private static String file(byte[] content) throws IOException {
        return Files.write(Files.createTempFile(folder, "input", ".json"), content)
                .toString();
    }

    private static byte[] utf8(String text) {
        return text.getBytes(UTF_8);
    }

    private static byte[] gzip(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(utf8(text));
        }
        return bytes.toByteArray();
    }
}

package io.weir.tests.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.manifest.Artifact.Kind;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real events along the whole path, read back at each end by something other than what wrote them. */
class GitHubEventsIT {
    private static final Path EVENTS = Cli.ROOT.resolve("../shared/data/github-events.ndjson");

    @TempDir
    static Path folder;

    private static List<String> events;
    private static Path lake;
    private static Cli subscriber;

    @BeforeAll
    static void publishAndStop() throws Exception {
        assumeTrue(Files.exists(EVENTS), "the public test data is not beside the project");
        events = Files.readAllLines(EVENTS);
        try (WeirProcess weir = WeirProcess.run(folder, """
                commit_interval: 1h
                topics:
                  github:
                    key: $.repo.name
                    views:
                      events:
                        columns:
                          - {name: type, type: string}
                          - {name: repo, type: string, path: $.repo.name}
                          - {name: created_at, type: timestamp}
                        partition_by: [type]
                """)) {
            lake = weir.lake();
            assertThat(weir.cli("", "publish", "github", EVENTS.toString()).success())
                    .startsWith("800 stored");
            subscriber = weir.cli("", "subscribe", "github", "--from", "earliest", "--max", "800");
            // No checkpoint is due for an hour, so only the stop can have committed these.
            assertThat(weir.terminate()).isZero();
        }
    }

    @Test
    void aSubscriberGetsThemInOrderForEachKey() throws IOException {
        assertThat(byRepo(subscriber.success().lines().toList())).isEqualTo(byRepo(events));
    }

    private static Map<String, List<String>> byRepo(List<String> lines) throws IOException {
        Map<String, List<String>> byRepo = new HashMap<>();
        ObjectMapper json = new ObjectMapper();
        for (String line : lines) {
            byRepo.computeIfAbsent(json.readTree(line).at("/repo/name").asText(), repo -> new ArrayList<>())
                    .add(line);
        }
        return byRepo;
    }

    /** Reads the frames as docs/formats.md describes them, with none of Weir's code. */
    @Test
    void stockZstdOpensTheSegments() throws Exception {
        assumeTrue(
                Stream.of(System.getenv("PATH").split(":")).anyMatch(bin -> Files.isExecutable(Path.of(bin, "zstd"))),
                "zstd is not installed");
        List<String> payloads = new ArrayList<>();
        Path plain = folder.resolve("plain");
        for (String segment : Committed.in(lake, "github").paths(Kind.SEGMENT)) {
            Cli.run(new ProcessBuilder("zstd", "-d", "-f", lake.resolve(segment).toString(), "-o", plain.toString()))
                    .success();
            ByteBuffer frames = ByteBuffer.wrap(Files.readAllBytes(plain)).order(ByteOrder.LITTLE_ENDIAN);
            for (int at = 0, end; at < frames.limit(); at = end) {
                end = at + 4 + frames.getInt(at);
                CRC32C crc = new CRC32C();
                crc.update(frames.array(), at + 8, end - at - 8);
                assertThat((int) crc.getValue()).isEqualTo(frames.getInt(at + 4));
                int payload = at + 32 + Math.max(0, frames.getInt(at + 24)) + frames.getInt(at + 28);
                payloads.add(new String(frames.array(), payload, end - payload, UTF_8));
            }
        }
        assertThat(payloads).hasSize(800);
        assertThat(byRepo(payloads)).isEqualTo(byRepo(events));
    }

    @Test
    void catPrintsTheSegments() throws IOException {
        Stream<String> segments = Committed.in(lake, "github").paths(Kind.SEGMENT).stream()
                .map(path -> lake.resolve(path).toString());
        Cli cat = Cli.inProcess("", Stream.concat(Stream.of("cat"), segments).toArray(String[]::new));
        assertThat(byRepo(cat.success().lines().toList())).isEqualTo(byRepo(events));
    }

    @Test
    void rawParquetHasTheExactBytesAndTheKeys() throws Exception {
        String raw = DuckDb.glob(lake.resolve("topics/github/raw"));
        assertThat(byRepo(DuckDb.query("SELECT decode(payload) FROM " + raw + " ORDER BY _partition, _offset")))
                .isEqualTo(byRepo(events));
        assertThat(DuckDb.query("SELECT DISTINCT decode(_key) FROM " + raw))
                .containsExactlyInAnyOrderElementsOf(byRepo(events).keySet());
        Committed.in(lake, "github").assertFilesAreExactlyThoseListed();
    }

    @Test
    void flinkSqlAndDuckDbCountTheSamePushes() throws Exception {
        String where = " WHERE type = 'PushEvent'";
        assertThat(DuckDb.query(
                        "SELECT count(*) FROM " + DuckDb.glob(lake.resolve("topics/github/views/events/v1")) + where))
                .containsExactly("425");
        assertThat(Cli.process(folder, "sql", "SELECT count(*) AS n FROM github.events" + where, "--format", "json")
                        .success())
                .isEqualTo("{\"n\":425}\n");
    }
}

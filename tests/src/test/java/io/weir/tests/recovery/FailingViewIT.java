package io.weir.tests.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import io.weir.lake.Lake;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.FolderStore;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailingViewIT {
    private static final String CONFIG = """
            commit_interval: 200ms
            limits: {message: 1KiB, request: 64KiB, log: 1MiB}
            topics:
              optional:
                partitions: 1
                views:
                  strict: {on_error: fail, columns: [{name: n, type: int}]}
                  lenient: {columns: [{name: n, type: int}]}
              required:
                key: $.n
                views:
                  strict: {required: true, on_error: %s, columns: [{name: n, type: int}]}
            """;

    @Test
    void anOptionalViewFailsAloneAndARequiredOneHoldsOnlyItsTopic(@TempDir Path folder) throws Exception {
        try (WeirProcess weir = WeirProcess.run(folder, CONFIG.formatted("fail"))) {
            weir.cli("{\"n\":0}", "publish", "required", "--wait").success();
            Cli held = weir.cli("{\"n\":1}\n{\"n\":\"x\"}\n{\"n\":2}", "publish", "required", "--wait");
            assertThat(held.exitCode()).isEqualTo(1);
            assertThat(held.err()).contains("topic required is held", "view strict", "offset");

            weir.cli("{\"n\":3}", "publish", "required").success();
            assertThat(weir.cli("", "subscribe", "required", "--from", "earliest", "--max", "5")
                            .success()
                            .lines())
                    .hasSize(5);
            int padding = fillTheLog(weir);

            weir.post("optional", "{\"n\":1}\n{\"n\":\"x\"}");
            try (WeirClient client = weir.client()) {
                client.awaitCommit("optional");
            }
            Manifest.Segment segment =
                    Committed.in(weir.lake(), "optional").segments().get(0);
            assertThat(segment.views().get("strict").failed()).isEqualTo(2);
            assertThat(segment.views().get("strict").failure().offset()).isEqualTo(1);
            assertThat(segment.artifacts())
                    .extracting(Artifact::view)
                    .contains("lenient")
                    .doesNotContain("strict");

            assertThat(new Lake(new FolderStore(weir.lake()))
                            .decisions("required")
                            .last()
                            .orElseThrow()
                            .epoch())
                    .as("no restart")
                    .isEqualTo(1);
            assertThat(weir.terminate()).isZero();
            assertThat(weir.err().lines().filter(line -> line.contains("is held")))
                    .hasSize(1);

            weir.configure(CONFIG.formatted("reject"));
            weir.start();
            weir.cli("{\"n\":4}", "publish", "required", "--wait").success();
            Path topic = weir.lake().resolve("topics/required");
            assertThat(DuckDb.query("SELECT n || ' x' || count(*) FROM " + DuckDb.glob(topic.resolve("views"))
                            + " GROUP BY n ORDER BY n"))
                    .containsExactly("0 x1", "1 x1", "2 x1", "3 x1", "4 x1", "9 x" + padding);
            assertThat(DuckDb.query("SELECT decode(payload) FROM " + DuckDb.glob(topic.resolve("rejects"))))
                    .containsExactly("{\"n\":\"x\"}");
            Committed.in(weir.lake(), "required").assertFilesAreExactlyThoseListed();
        }
    }

    /** Publishes to the held topic until it is told to wait, and returns how many messages were taken. */
    private static int fillTheLog(WeirProcess weir) throws Exception {
        for (int taken = 0; taken < 100_000; taken += 5000) {
            var response = weir.post("required", "{\"n\":9}\n".repeat(5000));
            if (response.statusCode() != 200) {
                assertThat(response.statusCode()).isEqualTo(429);
                assertThat(response.body()).contains("limits.log");
                assertThat(response.headers().firstValue("Retry-After")).isPresent();
                return taken;
            }
        }
        throw new AssertionError("the log's limit was never reached");
    }
}

package io.weir.tests.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import io.weir.lake.store.Minio;
import io.weir.lake.store.Store;
import io.weir.tests.support.Committed;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Trino knows only the catalog's address and the S3 keys, and the job is killed under load. */
@Tag("engines")
class TrinoOnS3IT {
    private static final String VIEW = """
            commit_interval: 3s
            topics:
              load:
                views:
                  seen:
                    columns:
                      - {name: who, type: string, key: true}
            """;

    @Test
    void seesWholeCommitsAndNewColumns(@TempDir Path folder) throws Exception {
        try (Minio minio = Minio.start(folder.resolve("minio"));
                WeirProcess job = WeirProcess.run(folder.resolve("job"), minio.yaml("a/b") + VIEW);
                WeirProcess agent = new WeirProcess(folder.resolve("agent"), "agent", minio.yaml("a/b")).start();
                Trino trino = new Trino(
                        folder.resolve("trino"), Map.of("weir", Trino.catalogOf(agent) + Trino.s3(minio.endpoint())));
                WeirClient client = job.client();
                Load load = new Load(client, "load", 1, Duration.ofMillis(100));
                Store store = minio.location("a/b").open()) {
            Wait.until(
                    "Trino lists the tables",
                    () -> trino.query("weir", "SHOW TABLES FROM load")
                            .containsAll(Set.of("messages", "seen", "seen_rejects")));
            NavigableSet<Long> counts = new TreeSet<>(Set.of(0L));
            // With a filter the files are read, and not only their metadata.
            Callable<Long> count =
                    () -> Long.valueOf(trino.query("weir", "SELECT count(*) FROM load.seen WHERE _offset % 1 = 0")
                            .get(0));
            for (int kill = 0; kill < 2; kill++) {
                long before = counts.last();
                load.awaitMoreAcks(1);
                Wait.until("Trino sees a new commit", () -> counts.add(count.call()) && counts.last() > before);
                job.kill();
                counts.add(count.call());
                if (kill == 0) {
                    job.configure(minio.yaml("a/b") + VIEW + "          - {name: later, type: int, default: 7}\n");
                }
                job.start();
            }
            long published = load.finish();
            Wait.until("Trino sees all", () -> count.call() == published);

            assertThat(trino.query("weir", "SELECT DISTINCT coalesce(later, 0) FROM load.seen"))
                    .containsExactlyInAnyOrder("0", "7");
            assertThat(new Committed(store, "load").manifests())
                    .map(manifest -> manifest.nextOffsets().stream()
                            .mapToLong(Long::longValue)
                            .sum())
                    .containsAll(counts.tailSet(1L));
        }
    }
}

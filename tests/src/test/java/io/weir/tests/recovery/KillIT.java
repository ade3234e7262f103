package io.weir.tests.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import io.weir.lake.chain.Chain;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Minio;
import io.weir.lake.store.SeaweedFs;
import io.weir.lake.store.Store;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class KillIT {
    private static final int KILLS = 10;
    private static final String CONFIG = """
            commit_interval: 300ms
            parallelism: {ingest: %d, write: %d}
            limits: {segment: 64KiB}
            topics:
              load:
                views:
                  numbers:
                    required: true
                    columns:
                      - {name: publisher, type: int}
                      - {name: n, type: long}
                    partition_by: [publisher]
            """;

    @Test
    void noAcknowledgedMessageIsLostOrDoubled(@TempDir Path folder) throws Exception {
        try (WeirProcess weir = WeirProcess.run(folder, CONFIG.formatted(1, 2));
                Load load = new Load(weir.client(), "load", 3, Duration.ofMillis(15))) {
            long total = killOften(weir, "", new FolderStore(weir.lake()), load, KILLS);
            Committed committed = Committed.in(weir.lake(), "load");
            load.assertEachIsOnceAndInOrder(committed);
            committed.assertFilesAreExactlyThoseListed();
            Path topic = weir.lake().resolve("topics/load");
            assertThat(DuckDb.query("SELECT count(*) || ' ' || count(DISTINCT (publisher, n)) FROM "
                            + DuckDb.glob(topic.resolve("views"))))
                    .containsExactly(total + " " + total);
            assertThat(DuckDb.query("SELECT count(*) || ' ' || count(DISTINCT payload) FROM "
                            + DuckDb.glob(topic.resolve("raw"))))
                    .containsExactly(total + " " + total);
            System.out.printf(
                    "%d kills, %d messages, %d answered as duplicates, %d commits%n",
                    KILLS, total, load.duplicates(), committed.manifests().size());
        }
    }

    @Test
    void norOnSeaweedFs(@TempDir Path folder) throws Exception {
        try (SeaweedFs s3 = new SeaweedFs(folder.resolve("seaweedfs"));
                Store store = Minio.location(s3.endpoint(), "a").open();
                WeirProcess weir = WeirProcess.run(folder, Minio.yaml(s3.endpoint(), "a") + CONFIG.formatted(1, 2));
                Load load = new Load(weir.client(), "load", 1, Duration.ofMillis(50))) {
            long total = killOften(weir, Minio.yaml(s3.endpoint(), "a"), store, load, 3);
            Committed committed = new Committed(store, "load");
            load.assertEachIsOnceAndInOrder(committed);
            committed.assertFilesAreExactlyThoseListed();
            assertThat(Cli.process(
                                    folder,
                                    "sql",
                                    "--format",
                                    "csv",
                                    "SELECT count(*), count(DISTINCT n * 10 + publisher) FROM `load`.numbers")
                            .success())
                    .endsWith(total + "," + total + "\n");
        }
    }

    /** Returns how many messages were published, once the job has stopped cleanly. */
    private static long killOften(WeirProcess weir, String lakeYaml, Store store, Load load, int kills)
            throws Exception {
        Random random = new Random(1);
        Chain<Manifest> manifests = Manifest.chain(store, "load");
        for (int kill = 0; kill < kills; kill++) {
            load.awaitMoreAcks(2000);
            // Two kills in three come around a commit; the third, before the replayed log has had one.
            if (kill % 3 != 1) {
                long commits = manifests.lastNumber();
                Wait.until("a commit", () -> manifests.lastNumber() > commits);
                Thread.sleep(random.nextInt(300));
            }
            weir.kill();
            // Whatever Flink kept, its checkpoints included, goes.
            FileUtils.deleteDirectory(weir.folder().resolve("tmp").toFile());
            weir.configure(lakeYaml + CONFIG.formatted(1 + random.nextInt(2), 1 + random.nextInt(3)));
            weir.start();
        }
        load.awaitMoreAcks(2000);
        long total = load.finish();
        // A stop waits only so long for the last commit, and this one has the backlog of all the kills.
        try (WeirClient client = weir.client()) {
            client.awaitCommit("load");
        }
        assertThat(weir.terminate()).as(weir.err()).isZero();
        return total;
    }
}

package io.weir.tests.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.OutageListener;
import io.weir.api.Upkeep;
import io.weir.api.WeirClient;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Minio;
import io.weir.lake.store.Store;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job that merges without pause is killed again and again under load. Every kind of reader must then have each row once. */
@Tag("engines")
class CompactionKillIT {
    /** Ten take a quarter of an hour. */
    private static final int KILLS = Integer.getInteger("weir.kills", 3);

    private static final String CONFIG = """
            commit_interval: 500ms
            topics:
              load:
                retention: {%s}
                views:
                  numbers:
                    columns: [{name: publisher, type: int}, {name: n, type: long}]
                    partition_by: [publisher]
            """;
    private static final String COUNTS =
            "SELECT CAST(count(*) AS VARCHAR) || ' ' || CAST(count(DISTINCT n * 10 + publisher) AS VARCHAR) AS c FROM ";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyReaderHasEachRowOnce(boolean onS3) throws Exception {
        try (Minio minio = Minio.start(folder.resolve("minio"));
                WeirProcess job =
                        WeirProcess.run(folder.resolve("job"), (onS3 ? minio.yaml("a") : "") + CONFIG.formatted(""));
                Store store = onS3 ? minio.location("a").open() : new FolderStore(job.lake())) {
            long total = killDuringMerges(job, store, KILLS);
            String counts = total + " " + total;

            List<String> globbed = store.list("topics/load/views").stream()
                    .map(Store.Entry::path)
                    .toList();
            assertThat(new Committed(store, "load").paths(Artifact.Kind.VIEW))
                    .as("what a reader of format 1 finds")
                    .containsExactlyInAnyOrderElementsOf(globbed);
            for (String path : globbed) {
                Files.write(
                        Files.createTempFile(Files.createDirectories(folder.resolve("glob")), "", ".parquet"),
                        store.read(path).orElseThrow());
            }
            assertThat(DuckDb.query(COUNTS + DuckDb.glob(folder.resolve("glob"))))
                    .containsExactly(counts);

            String script = Path.of(
                            CompactionKillIT.class.getResource("count_rows.py").toURI())
                    .toString();
            assertThat(Programs.run(Programs.program(
                                    folder.resolve("out"),
                                    Minio.engine("pyiceberg").resolve("bin/python"),
                                    script,
                                    "uri=http://127.0.0.1:" + job.httpPort() + "/iceberg",
                                    "s3.endpoint=" + minio.endpoint(),
                                    "s3.region=" + Minio.REGION,
                                    "s3.access-key-id=" + Minio.ACCESS_KEY,
                                    "s3.secret-access-key=" + Minio.SECRET_KEY))
                            .lines())
                    .contains(counts);
            try (Trino trino =
                    new Trino(folder.resolve("trino"), Map.of("weir", Trino.catalogOf(job) + TrinoOnS3IT.s3(minio)))) {
                assertThat(trino.query("weir", COUNTS + "load.numbers")).containsExactly(counts);
                assertThat(trino.query("weir", "SELECT count(*) FROM load.messages WHERE _key = to_utf8('k7')"))
                        .containsExactly(Long.toString(new Committed(store, "load")
                                .messages().stream()
                                        .filter(message -> message.key().equals("k7"))
                                        .count()));
            }
        }
    }

    /** The streaming query is behind when replaced files and history go. */
    @Test
    void soItIsWhenReplacedFilesAndHistoryGoAtOnce() throws Exception {
        try (WeirProcess job = WeirProcess.run(folder.resolve("job"), CONFIG.formatted("replaced: 1s, history: 2s"))) {
            killDuringMerges(job, new FolderStore(job.lake()), 2);

            assertThat(Manifest.chain(new FolderStore(job.lake()), "load").floor())
                    .isPositive();
        }
    }

    /** Checks Weir's own readers, and returns the number of messages. */
    private long killDuringMerges(WeirProcess job, Store store, int kills) throws Exception {
        Random random = new Random(1);
        Path followed = folder.resolve("followed");
        Process follower = Cli.launcher(
                        job.folder(), "sql", "--follow", "--format", "json", "SELECT publisher, n FROM `load`.numbers")
                .redirectOutput(followed.toFile())
                .redirectError(folder.resolve("follower.err").toFile())
                .start();
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (WeirClient client = job.client();
                Load load = new Load(job.client(), "load", 2, Duration.ofMillis(100))) {
            Upkeep upkeep = new Upkeep(client, OutageListener.NONE);
            Wait.until("the query follows", () -> Files.size(followed) > 0);
            for (int kill = 0; kill < kills; kill++) {
                load.awaitMoreAcks(1000);
                client.awaitCommit("load");
                Future<?> merging = thread.submit(() -> upkeep.compact("load"));
                while (!merging.isDone() && store.list(Staging.folder("load")).isEmpty()) {
                    Thread.onSpinWait();
                }
                Thread.sleep(random.nextInt(150));
                job.kill();
                merging.cancel(true);
                job.start();
            }
            Cli.run(new ProcessBuilder("kill", "-STOP", Long.toString(follower.pid())))
                    .success();
            load.awaitMoreAcks(3000);
            long total = load.finish();
            client.awaitCommit("load");
            upkeep.compact("load");

            assertThat(job.cli("", "subscribe", "load", "--from", "earliest", "--max", Long.toString(total))
                            .success()
                            .lines()
                            .distinct()
                            .count())
                    .isEqualTo(total);
            assertThat(Cli.process(job.folder(), "sql", COUNTS + "`load`.numbers", "--format", "csv")
                            .success()
                            .lines())
                    .containsExactly("c", total + " " + total);
            Cli.run(new ProcessBuilder("kill", "-CONT", Long.toString(follower.pid())))
                    .success();
            Wait.until("the query has caught up", () -> {
                assertThat(follower.isAlive())
                        .as(Files.readString(folder.resolve("follower.err")))
                        .isTrue();
                return Set.copyOf(Files.readAllLines(followed)).size() >= total;
            });
            assertThat(Files.readAllLines(followed)).hasSize((int) total);
            load.assertEachIsOnceAndInOrder(new Committed(store, "load"));
            assertThat(new InventoryTracker(store, "load").latest().list(file -> file.liveIn("views/numbers/v1")))
                    .hasSizeLessThan(10)
                    .anyMatch(KeptFile::merged);
            Cli.process(job.folder(), "verify").success();
            return total;
        } finally {
            thread.shutdownNow();
            follower.destroyForcibly();
        }
    }
}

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
import io.weir.tests.support.Programs;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.io.IOException;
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

    @Test
    void everyReaderHasEachRowOnceOnS3() throws Exception {
        everyReaderHasEachRowOnce(true);
    }

    @Test
    @Tag("long")
    void andInAFolder() throws Exception {
        everyReaderHasEachRowOnce(false);
    }

    private void everyReaderHasEachRowOnce(boolean onS3) throws Exception {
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
            try (Trino trino = new Trino(
                    folder.resolve("trino"), Map.of("weir", Trino.catalogOf(job) + Trino.s3(minio.endpoint())))) {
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
        List<Follower> followers = List.of(follow(job, "committed"), follow(job, "fresh"));
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (WeirClient client = job.client();
                Load load = new Load(job.client(), "load", 2, Duration.ofMillis(100))) {
            Upkeep upkeep = new Upkeep(client, OutageListener.NONE);
            for (Follower follower : followers) {
                Wait.until("the query follows", () -> Files.size(follower.rows()) > 0);
            }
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
            signal(followers, "-STOP");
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
            signal(followers, "-CONT");
            for (Follower follower : followers) {
                Wait.until("the query has caught up", () -> {
                    assertThat(follower.process().isAlive())
                            .as(Files.readString(follower.errors()))
                            .isTrue();
                    return Set.copyOf(Files.readAllLines(follower.rows())).size() >= total;
                });
                assertThat(Files.readAllLines(follower.rows())).hasSize((int) total);
            }
            load.assertEachIsOnceAndInOrder(new Committed(store, "load"));
            assertThat(new InventoryTracker(store, "load").latest().list(file -> file.liveIn("views/numbers/v1")))
                    .hasSizeLessThan(10)
                    .anyMatch(KeptFile::merged);
            Cli.process(job.folder(), "verify").success();
            return total;
        } finally {
            thread.shutdownNow();
            followers.forEach(follower -> follower.process().destroyForcibly());
        }
    }

    private Follower follow(WeirProcess job, String name) throws IOException {
        Path rows = folder.resolve(name);
        Path errors = folder.resolve(name + ".err");
        String query = "SELECT publisher, n FROM `load`.numbers";
        ProcessBuilder sql = Cli.launcher(
                job.folder(), "sql", "--follow", "--fresh=" + name.equals("fresh"), "--format", "json", query);
        return new Follower(
                sql.redirectOutput(rows.toFile()).redirectError(errors.toFile()).start(), rows, errors);
    }

    private static void signal(List<Follower> followers, String signal) throws Exception {
        for (Follower follower : followers) {
            Cli.run(new ProcessBuilder(
                            "kill", signal, Long.toString(follower.process().pid())))
                    .success();
        }
    }

    private record Follower(Process process, Path rows, Path errors) {}
}

package io.weir.tests.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import io.weir.lake.chain.Chain;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Minio;
import io.weir.lake.store.S3Proxy;
import io.weir.lake.store.S3Proxy.Action;
import io.weir.lake.store.S3Proxy.Fate;
import io.weir.lake.store.Store;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code weir run} and {@code weir sql} on a bucket, and the requests that they make. */
@Tag("engines")
class EmbeddedOnS3IT {
    private static final int KEYS = 40;
    private static final Duration WINDOW = Duration.ofSeconds(10);
    private static final Fate AS_SLOW_AS_AMAZON = new Fate(Duration.ofMillis(30), Action.PASS);
    private static final String CONFIG = """
            commit_interval: 2s
            topics:
              load:
                key: $.key
                views:
                  numbers:
                    columns: [{name: n, type: long}]
            """;

    @Test
    void aBusyTopicIsStoredAndAnIdleOneCostsNoWrites(@TempDir Path folder) throws Exception {
        try (Minio minio = Minio.start(folder);
                S3Proxy s3 = new S3Proxy(minio.port());
                Store store = minio.location("a/b").open();
                WeirProcess weir = WeirProcess.run(
                        folder.resolve("weir"), Minio.yaml(s3.endpoint(), "a/b") + CONFIG + "compaction: off\n");
                WeirClient client = weir.client();
                Load load = new Load(weir.client(), "load", 1, Duration.ofMillis(20))) {
            load.awaitMoreAcks(100);
            client.awaitCommit("load");

            s3.behave(request -> request.writesLog() ? AS_SLOW_AS_AMAZON : Fate.PASS);
            System.out.printf(
                    "busy for %s: %d writes of the log%n", WINDOW, count(s3).get("PUT log"));
            long total = load.finish();
            client.awaitCommit("load");
            load.assertEachIsOnceAndInOrder(new Committed(store, "load"));

            countUntilQuiet(s3);
            Map<String, Integer> idle = count(s3);
            System.out.printf("idle for %s: %s%n", WINDOW, idle);
            assertThat(idle.keySet()).isSubsetOf("HEAD", "GET", "LIST");

            Chain<Manifest> manifests = Manifest.chain(store, "load");
            long next = manifests.lastNumber() + 2;
            String everyPartition = IntStream.range(0, KEYS)
                    .mapToObj(n -> "{\"key\":" + n + ",\"n\":" + n + "}\n")
                    .collect(Collectors.joining());
            // One that nobody waits for comes first, so that the committer wrote Iceberg's last version itself.
            assertThat(weir.post("load", everyPartition).statusCode()).isEqualTo(200);
            LocalCluster.poll("it is committed", () -> manifests.has(next - 1));
            countUntilQuiet(s3);
            List<S3Proxy.Request> ofTheCommit = s3.watch();
            assertThat(weir.post("load", everyPartition).statusCode()).isEqualTo(200);
            LocalCluster.poll("it is committed", () -> manifests.has(next));
            System.out.printf("one commit of 12 files: %s%n", countUntilQuiet(s3));
            assertThat(manifests.read(next).segments())
                    .flatMap(Manifest.Segment::artifacts)
                    .hasSize(12);
            // A listing is billed as a write, and in a versioned bucket it crawls over a marker for each delete.
            assertThat(ofTheCommit)
                    .anyMatch(S3Proxy.Request::writesLog)
                    .noneMatch(request ->
                            request.method().equals("LIST") && request.target().matches(".*%2F(log|iceberg)%2F.*"));
            assertThat(store.list(Layout.SHARED_LOGS))
                    .as("the last block, and the floor")
                    .hasSizeBetween(1, 3);

            assertThat(weir.terminate()).isZero();
            new Committed(store, "load").assertFilesAreExactlyThoseListed();
            Cli rows = Cli.process(weir.folder(), "sql", "SELECT count(n) AS c FROM `load`.numbers", "--format", "csv");
            assertThat(rows.success().lines()).containsExactly("c", Long.toString(total + 2 * KEYS));
        }
    }

    @Test
    void segmentsExpireAndRawMessagesBackfillAndATopicIsDropped(@TempDir Path folder) throws Exception {
        try (Minio minio = Minio.start(folder);
                Store store = minio.location("upkeep").open()) {
            String lake = Minio.yaml("http://127.0.0.1:" + minio.port(), "upkeep");
            try (WeirProcess weir = WeirProcess.run(folder.resolve("first"), lake)) {
                assertThat(weir.post("t", "{\"n\":1}\n{\"n\":2}").statusCode()).isEqualTo(200);
                assertThat(weir.terminate()).isZero();
            }
            assertThat(store.list("topics/t/segments")).isNotEmpty();
            String later = "topics: {t: {retention: {segments: 1s}, views: {a: {columns: [{name: n, type: long}]}}}}\n";
            try (WeirProcess weir = WeirProcess.run(folder.resolve("second"), lake + later)) {
                Wait.until(
                        "the segment is gone",
                        () -> store.list("topics/t/segments").isEmpty());
                assertThat(weir.cli("", "backfill", "t", "a").success()).contains(": 2 messages");
                new Committed(store, "t").assertFilesAreExactlyThoseListed();
                assertThat(weir.cli("", "drop", "topic", "t").success()).contains(": 2 files");
                new Committed(store, "t").assertFilesAreExactlyThoseListed();
            }
        }
    }

    /** The log is trimmed and Iceberg's metadata written after the manifest. */
    private static Map<String, Integer> countUntilQuiet(S3Proxy s3) throws Exception {
        Map<String, Integer> all = new TreeMap<>();
        Wait.until("the commit's work is done", () -> {
            Thread.sleep(3000);
            Map<String, Integer> latest = s3.takeCounts();
            latest.forEach((method, count) -> all.merge(method, count, Integer::sum));
            // The job keeps asking whether its lake is still there, and whether a later job has started.
            return Set.of("HEAD", "GET").containsAll(latest.keySet());
        });
        return all;
    }

    private static Map<String, Integer> count(S3Proxy s3) throws InterruptedException {
        s3.takeCounts();
        Thread.sleep(WINDOW.toMillis());
        return s3.takeCounts();
    }
}

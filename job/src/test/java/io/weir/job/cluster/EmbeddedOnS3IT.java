package io.weir.job.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import io.weir.job.Cli;
import io.weir.job.Committed;
import io.weir.job.Load;
import io.weir.job.Wait;
import io.weir.job.WeirProcess;
import io.weir.job.cluster.S3Proxy.Action;
import io.weir.job.cluster.S3Proxy.Fate;
import io.weir.lake.Chain;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Minio;
import io.weir.lake.store.Store;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code weir run} and {@code weir sql} on a bucket, and the requests that they make. */
@Tag("engines")
class EmbeddedOnS3IT {
    private static final Duration WINDOW = Duration.ofSeconds(10);
    private static final Fate AS_SLOW_AS_AMAZON = new Fate(Duration.ofMillis(30), Action.PASS);
    private static final String CONFIG = """
            commit_interval: 2s
            topics:
              load:
                views:
                  numbers:
                    columns: [{name: n, type: long}]
            """;

    @Test
    void aBusyTopicIsStoredAndAnIdleOneCostsNoWrites(@TempDir Path folder) throws Exception {
        try (Minio minio = Minio.start(folder);
                S3Proxy s3 = new S3Proxy(minio.port());
                Store store = minio.location("a/b").open();
                WeirProcess weir = WeirProcess.run(folder.resolve("weir"), Minio.yaml(s3.endpoint(), "a/b") + CONFIG);
                WeirClient client = weir.client();
                Load load = new Load(weir.client(), "load", 2, Duration.ofMillis(10))) {
            load.awaitMoreAcks(100);
            client.awaitCommit("load");

            s3.behave(request -> request.writesLog() ? AS_SLOW_AS_AMAZON : Fate.PASS);
            Chain<Manifest> manifests = Manifest.chain(store, "load");
            long commits = manifests.lastNumber();
            long messages = load.acknowledged();
            Map<String, Integer> busy = count(s3);
            System.out.printf(
                    "busy for %s, %d messages, %d commits: %s%n",
                    WINDOW, load.acknowledged() - messages, manifests.lastNumber() - commits, busy);

            long total = load.finish();
            client.awaitCommit("load");
            // The log is trimmed and the metadata written after the manifest.
            Wait.until("the commit's work is done", () -> {
                s3.takeCounts();
                Thread.sleep(2000);
                return Set.of("HEAD").containsAll(s3.takeCounts().keySet());
            });
            Map<String, Integer> idle = count(s3);
            System.out.printf("idle for %s: %s%n", WINDOW, idle);
            assertThat(idle).containsOnlyKeys("HEAD");

            assertThat(weir.terminate()).isZero();
            Committed committed = new Committed(store, "load");
            load.assertEachIsOnceAndInOrder(committed);
            committed.assertFilesAreExactlyThoseListed();
            Cli rows = Cli.process(weir.folder(), "sql", "SELECT count(n) AS c FROM `load`.numbers", "--format", "csv");
            assertThat(rows.success().lines()).containsExactly("c", Long.toString(total));
        }
    }

    private static Map<String, Integer> count(S3Proxy s3) throws InterruptedException {
        s3.takeCounts();
        Thread.sleep(WINDOW.toMillis());
        return s3.takeCounts();
    }
}

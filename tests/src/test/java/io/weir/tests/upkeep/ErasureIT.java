package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decisions;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Minio;
import io.weir.lake.store.Store;
import io.weir.lake.store.StoreLocation;
import io.weir.tests.support.Cli;
import io.weir.tests.support.MarkerSearch;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One customer's messages, in every kind of file, are erased by a job that is killed while it does so. */
@Tag("engines")
class ErasureIT {
    /** It sorts last, so that it is in the bounds of statistics too. */
    private static final String MARKER = "zz-marker-4f1c9e";

    private static final String CONFIG = """
commit_interval: 1h
topics:
  shop:
    partitions: 2
    key: $.customer
    views:
      orders:
        version: %d
        columns: [{name: n, type: int}, {name: customer, type: string}, {name: total, type: int}]
        csv: plain
      state:
        columns: [{name: n, type: int}, {name: customer, type: string}, {name: shelf, type: int}]
        unique: {by: [shelf]}
""";

    @TempDir
    Path folder;

    private final List<Integer> others = new ArrayList<>();
    private final Map<Integer, Integer> latestOfShelf = new HashMap<>();
    private int published;

    @Test
    void inAFolder() throws Exception {
        eraseThroughAKill("", new StoreLocation.Folder(folder.resolve("lake").toString()));
    }

    @Test
    void onS3() throws Exception {
        try (Minio minio = Minio.start(folder.resolve("minio"))) {
            eraseThroughAKill(minio.yaml("a"), minio.location("a"));
        }
    }

    private void eraseThroughAKill(String lake, StoreLocation location) throws Exception {
        try (WeirProcess job = WeirProcess.run(folder, lake + CONFIG.formatted(1));
                Store store = location.open()) {
            // Each erasure commits at once, which spares this test the interval.
            for (int commit = 0; commit < 3; commit++) {
                publish(job);
                job.cli("", "erase", "shop", "--key", "nobody", "--yes").success();
                if (commit == 1) {
                    job.configure(lake + CONFIG.formatted(2));
                    job.cli("", "apply", "-c", job.config().toString()).success();
                    job.cli("", "backfill", "shop", "orders").success();
                    job.cli("", "compact", "shop").success();
                }
            }
            publish(job);
            for (String kind : List.of(
                    "/log/",
                    "shop/segments/",
                    "/merged/segments/",
                    "shop/raw/",
                    "/merged/raw/",
                    "/views/orders/v1/",
                    "/views/orders/v2/",
                    "/merged/views/",
                    "/views/state/",
                    "/merged/unique/",
                    "/rejects/",
                    "/csv/",
                    "/iceberg/")) {
                assertThat(MarkerSearch.holders(store, MARKER)).as(kind).anyMatch(path -> path.contains(kind));
            }
            assertThat(job.get("/v1/status").body()).contains(MARKER);

            CompletableFuture<Cli> erase =
                    CompletableFuture.supplyAsync(() -> job.cli("", "erase", "shop", "--key", MARKER, "--yes"));
            Decisions decisions = new Lake(store).decisions("shop");
            Wait.until(
                    "the first files are being rewritten",
                    Duration.ofMillis(1),
                    () -> Optional.ofNullable(decisions.last().orElseThrow().manifest())
                            .map(Manifest::erased)
                            .isPresent());
            job.kill();
            assertThat(MarkerSearch.holders(store, MARKER)).isNotEmpty();
            job.start();

            assertThat(erase.get().success()).contains("erased 12 messages");
            assertThat(MarkerSearch.holders(store, MARKER)).isEmpty();
            assertThat(job.get("/v1/status").body() + job.log() + job.err() + erase.get())
                    .doesNotContain(MARKER);
            assertTheOthersAreUnchanged(job);
            assertARunningSubscriberForgets(job);
            Cli.process(job.folder(), "verify").success();
        }
    }

    /** The customer has three of them: the last on a shelf, and one that a view rejects. */
    private void publish(WeirProcess job) throws Exception {
        StringBuilder body = new StringBuilder();
        for (int index = 0; index < 30; index++) {
            int n = published++;
            boolean marked = index >= 27;
            body.append("{\"n\":%d,\"customer\":\"%s\",\"shelf\":%d,\"total\":%s}\n"
                    .formatted(n, marked ? MARKER : "c" + n % 5, n % 5, index == 27 ? '"' + MARKER + '"' : "1"));
            if (marked) {
                assertThat(job.post("shop", body.toString()).statusCode()).isEqualTo(200);
                body.setLength(0);
            } else {
                others.add(n);
                latestOfShelf.put(n % 5, n);
            }
        }
    }

    private void assertTheOthersAreUnchanged(WeirProcess job) throws Exception {
        String tables = Stream.of("orders_v1", "orders_v2", "state", "state_changes")
                .map(table -> "SELECT CAST('" + table + "' AS STRING), n FROM shop." + table)
                .collect(Collectors.joining(" UNION ALL "));
        List<String> expected = new ArrayList<>();
        for (int n : others) {
            expected.addAll(List.of("orders_v2," + n, "state_changes," + n));
            expected.addAll(n < 60 ? List.of("orders_v1," + n) : List.of());
        }
        latestOfShelf.values().forEach(n -> expected.add("state," + n));
        assertThat(Cli.process(job.folder(), "sql", tables, "--format", "csv")
                        .success()
                        .lines()
                        .skip(1))
                .containsExactlyInAnyOrderElementsOf(expected);
    }

    /** What one group has just been given is in the cache from which a later one is served. */
    private void assertARunningSubscriberForgets(WeirProcess job) throws Exception {
        CompletableFuture<Cli> live = CompletableFuture.supplyAsync(() -> job.cli(
                "",
                "subscribe",
                "shop",
                "--group",
                "live",
                "--from",
                "earliest",
                "--max",
                Integer.toString(others.size() + 2)));
        Wait.until("it has caught up", () -> job.cli("", "status").out().contains("live: lag 0"));
        job.post("shop", "{\"customer\":\"" + MARKER + "\"}");
        Wait.until("it has that too", () -> job.cli("", "status").out().contains("live: lag 0"));

        job.cli("", "erase", "shop", "--key", MARKER, "--yes").success();
        job.post("shop", "{\"customer\":\"last\"}");

        assertThat(live.get().success().lines()).hasSize(others.size() + 2).doesNotHaveDuplicates();
        assertThat(job.cli("", "subscribe", "shop", "--from", "earliest", "--max", Integer.toString(others.size() + 1))
                        .success())
                .contains("last")
                .doesNotContain(MARKER);
    }
}

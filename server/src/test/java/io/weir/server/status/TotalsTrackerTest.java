package io.weir.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TotalsTrackerTest {
    private final Store store = new MemoryStore(false);
    private final Chain<Manifest> manifests = Manifest.chain(store, "t");
    private final AtomicInteger manifestsRead = new AtomicInteger();
    private long commits;

    @Test
    void readsEachManifestOnceAndLeavesTheNextProcessAShortCut() throws IOException {
        commit(1000);
        TotalsTracker first = tracker(true);
        assertThat(first.catchUp().view("v", 1).kept()).isEqualTo(7000);
        assertThat(manifestsRead.getAndSet(0)).isEqualTo(1000);

        commit(2);
        assertThat(first.catchUp().view("v", 1).rejected()).isEqualTo(1002);
        assertThat(manifestsRead.getAndSet(0)).isEqualTo(2);

        assertThat(tracker(true).catchUp()).isEqualTo(first.totals());
        assertThat(manifestsRead.get()).isLessThan(TotalsTracker.SAVE_EVERY + 32);
    }

    @Test
    void aDamagedOrForeignShortCutIsPassedOverAndAReaderWritesNone() throws IOException {
        commit(200);
        String path = "_weir/topics/t/totals.json";
        ManifestTotals right = tracker(false).catchUp();
        assertThat(store.exists(path)).isFalse();

        store.put(path, "{".getBytes(UTF_8));
        assertThat(tracker(false).catchUp()).isEqualTo(right);
        store.put(path, JsonRecords.encode(new ManifestTotals(150, Instant.EPOCH, List.of(1L), Map.of())));
        assertThat(tracker(false).catchUp()).isEqualTo(right);
    }

    @Test
    void aBackfillClosesTheGapsOfAFailureAndOfALateStart() {
        ViewCounts failed = new ViewCounts(1, 0, 0, 0, 10, null, new ViewCounts.Failure(23, "too slow"));
        ManifestTotals before = ManifestTotals.NONE.after(manifest(
                1, List.of(segment(0, Map.of()), segment(10, good()), segment(20, Map.of("v", failed))), List.of()));
        assertThat(before.gaps(before.view("v", 1)).runs())
                .containsExactly(new SegmentRange(0, 0, 9), new SegmentRange(0, 20, 29));
        assertThat(before.view("v", 1).failure()).isEqualTo(new StatusReport.Failure(0, 23, "too slow"));
        assertThat(before.view("v", 1).failed().messages()).isEqualTo(10);
        assertThat(before.gaps(before.view("v", 2)).messages()).isEqualTo(30);

        ManifestTotals after = before.after(
                manifest(2, List.of(segment(30, good())), List.of(segment(0, good()), segment(20, good()))));
        ManifestTotals.View view = after.view("v", 1);
        assertThat(after.gaps(view)).isEqualTo(OffsetRanges.NONE);
        assertThat(view.failed()).isEqualTo(OffsetRanges.NONE);
        assertThat(view.failure()).isNull();
        assertThat(view.kept() + view.filtered() + view.rejected()).isEqualTo(40);
    }

    private TotalsTracker tracker(boolean saves) {
        Store counting = (Store) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Store.class}, (proxy, method, arguments) -> {
                    if (method.getName().startsWith("read")
                            && arguments[0].toString().contains("/commits/")) {
                        manifestsRead.addAndGet(arguments[0] instanceof List<?> paths ? paths.size() : 1);
                    }
                    return method.invoke(store, arguments);
                });
        return new TotalsTracker(new Lake(counting), "t", saves);
    }

    private void commit(int count) throws IOException {
        for (int index = 0; index < count; index++) {
            Manifest.Segment segment = segment(commits++ * 10, good());
            manifests.create(commits, manifest(commits, List.of(segment), List.of()));
        }
    }

    private static Manifest manifest(long commit, List<Manifest.Segment> segments, List<Manifest.Segment> backfilled) {
        long next = segments.get(segments.size() - 1).lastOffset() + 1;
        return new Manifest("t", commit, Instant.ofEpochSecond(commit), List.of(next), segments, backfilled, List.of());
    }

    private static Manifest.Segment segment(long first, Map<String, ViewCounts> views) {
        return new Manifest.Segment(new SegmentRange(0, first, first + 9), List.of(), views, 0);
    }

    private static Map<String, ViewCounts> good() {
        return Map.of("v", new ViewCounts(1, 7, 2, 1, 0, null, null));
    }
}

package io.weir.lake.inventory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class InventoryTest {
    private final Store store = new MemoryStore(false);
    private final Chain<Manifest> manifests = Manifest.chain(store, "t");
    private long commits;
    private long nextOffset;
    private long summary;

    @Test
    void aSummaryAndTheManifestsAfterItGiveWhatAllManifestsDo() throws IOException {
        Random random = new Random(1);
        InventoryBuilder whole = InventoryBuilder.from(store, "t", 0);
        InventoryTracker tracker = new InventoryTracker(store, "t");
        for (int step = 0; step < 400; step++) {
            List<KeptFile> live = whole.build().list(file -> file.liveIn("segments"));
            List<KeptFile> replaced = whole.build().list(file -> !file.live());
            int choice = random.nextInt(10);
            if (choice == 0 && live.size() > 3) {
                int first = random.nextInt(live.size() - 2);
                merge(live.subList(first, first + 3));
            } else if (choice == 1 && !replaced.isEmpty()) {
                retire(replaced.get(random.nextInt(replaced.size())));
            } else if (choice == 2 && !live.isEmpty()) {
                retire(live.get(0));
            } else {
                add(Map.of());
            }
            whole.include(manifests.read(commits), problem -> fail(problem));
            if (random.nextInt(15) == 0) {
                summarise(new Summary.Shape(3, 1, 3, 2));
            }

            Inventory expected = whole.build();
            Inventory found = tracker.latest();
            assertThat(found.totals()).isEqualTo(expected.totals());
            assertThat(found.list(all -> true)).isEqualTo(expected.list(all -> true));
            assertThat(found.oldest(FileGroup::live, 4))
                    .isEqualTo(expected.list(FileGroup::live).stream().limit(4).toList());
            assertThat(found.inSegments()).isEqualTo(expected.inSegments());
            assertThat(found.groups().mapToLong(FileGroup::bytes).sum())
                    .isEqualTo(expected.groups().mapToLong(FileGroup::bytes).sum());
            assertThat(found.stillHas(expected.list(all -> true))).isTrue();
        }
        assertThat(tracker.latest().parts).anyMatch(part -> part.depth() > 1);
    }

    @Test
    void aLongHistoryIsReadFromOneSmallSummary() throws IOException {
        for (int step = 1; step <= 10_050; step++) {
            add(Map.of());
            if (step % 1000 == 0) {
                summarise(new Summary.Shape(32, 32, 32, 8));
            }
        }
        for (long commit = 1; commit < summary; commit++) {
            store.put(manifests.path(commit), new byte[0]);
        }

        Inventory inventory = new InventoryTracker(store, "t").latest();

        assertThat(inventory.groups().mapToLong(FileGroup::files).sum()).isEqualTo(10_050);
        assertThat(inventory.groups()).hasSizeLessThan(120);
        assertThat(inventory.list(file -> file.overlaps(new SegmentRange(0, 777, 777))))
                .singleElement()
                .matches(file -> file.commit() == 78);
    }

    @Test
    void aBackfillClosesTheGapsOfAFailureAndOfALateStartAndIsAsOldAsItsMessages() throws IOException {
        ViewCounts good = new ViewCounts(1, 7, 2, 1, 0, null, null);
        add(Map.of());
        add(Map.of("v", good));
        add(Map.of("v", new ViewCounts(1, 0, 0, 0, 10, null, new ViewCounts.Failure(23, "too slow"))));
        InventoryTracker tracker = new InventoryTracker(store, "t");
        TopicTotals before = tracker.latest().totals();
        List<SegmentRange> gaps = before.gaps("v", 1).runs();
        assertThat(gaps).containsExactly(new SegmentRange(0, 0, 9), new SegmentRange(0, 20, 29));
        assertThat(before.view("v", 1).failure()).isEqualTo(new ViewTotals.LastFailure(0, 23, "too slow"));
        assertThat(before.gaps("v", 2).size()).isEqualTo(30);

        // As the first release wrote a backfill, with no time.
        write(
                List.of(),
                gaps.stream()
                        .map(gap -> new Manifest.Segment(
                                gap,
                                List.of(new Artifact(
                                        Artifact.Kind.VIEW, "v", 1, "views/v/v1/" + gap.parquetName(), 7, 1, "")),
                                Map.of("v", good),
                                0))
                        .toList(),
                List.of(),
                null);

        assertThat(tracker.latest().totals().view("v", 1))
                .isEqualTo(new ViewTotals(21, 6, 3, 0, List.of(new SegmentRange(0, 0, 29)), List.of(), null));
        assertThat(tracker.latest().list(file -> file.liveIn("views/v/v1")))
                .map(file -> file.ingestedUntil().getEpochSecond())
                .containsExactly(1L, 3L);
    }

    private void add(Map<String, ViewCounts> views) throws IOException {
        SegmentRange range = new SegmentRange(0, nextOffset, nextOffset + 9);
        nextOffset += 10;
        Artifact file = new Artifact(Artifact.Kind.SEGMENT, null, null, range.segmentPath(), 10, 100, "");
        write(List.of(new Manifest.Segment(range, List.of(file), views, 0)), List.of(), List.of(), null);
    }

    private void merge(List<KeptFile> files) throws IOException {
        KeptFile last = files.get(files.size() - 1);
        SegmentRange range = new SegmentRange(
                0, files.get(0).range().firstOffset(), last.range().lastOffset());
        write(
                List.of(),
                List.of(),
                List.of(new MergedFile(
                        Artifact.Kind.SEGMENT,
                        null,
                        null,
                        Layout.MERGED + range.segmentPath(),
                        range.messages(),
                        150,
                        "",
                        files.stream().map(KeptFile::path).toList(),
                        List.of(range),
                        files.get(0).ingestedFrom(),
                        last.ingestedUntil(),
                        1,
                        null)),
                null);
    }

    private void retire(KeptFile file) throws IOException {
        write(List.of(), List.of(), List.of(), file);
    }

    private void write(
            List<Manifest.Segment> segments,
            List<Manifest.Segment> backfilled,
            List<MergedFile> merged,
            KeptFile retired)
            throws IOException {
        commits++;
        manifests.create(
                commits,
                new Manifest(
                        "t",
                        commits,
                        Instant.ofEpochSecond(commits),
                        List.of(nextOffset),
                        segments,
                        backfilled,
                        retired == null || retired.merged() ? List.of() : List.of(retired.path()),
                        null,
                        merged,
                        retired != null && retired.merged() ? List.of(retired.path()) : List.of(),
                        retired != null && !retired.live(),
                        summary,
                        null,
                        null));
    }

    private void summarise(Summary.Shape shape) throws IOException {
        InventoryBuilder builder = InventoryBuilder.from(store, "t", summary);
        for (long commit = summary + 1; commit <= commits; commit++) {
            builder.include(manifests.read(commit));
        }
        Summary.Draft draft = builder.summarise("t", shape);
        for (Map.Entry<String, SummaryPart.Content> part : draft.parts().entrySet()) {
            store.put(Layout.summaryPart("t", part.getKey()), JsonRecords.encode(part.getValue()));
        }
        store.put(Layout.summary("t", commits), JsonRecords.encode(draft.summary()));
        summary = commits;
    }
}

package io.weir.upkeep.unique;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.inventory.UniqueTotals;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.UniqueChange;
import io.weir.lake.metrics.IndexState;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.StagedOutput;
import io.weir.lake.segment.Staging;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.upkeep.erasure.ErasureOrder;
import io.weir.views.type.Table;
import io.weir.views.unique.SupersededRows;
import io.weir.views.unique.UniqueTable;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Brings one keyed table up to its view's files: it finds the rows that new ones supersede, and commits those as an amendment.
 * Its index is only a cache of the view's rows, and what it has found is kept until it is seen in the lake. One thread uses it.
 */
final class Deduplicator implements Closeable {
    /** A file of superseded rows takes in the earlier ones that are up to so many times as large, so there are few. */
    private static final int GROWTH = 2;

    /** Files below this size are all taken in, as a request costs more than their bytes. */
    private static final int SMALL_BYTES = 16 << 10;

    private final Lake lake;
    private final String topic;
    private final AmendmentCommitter amendments;
    private final String view;
    private final int version;
    private final String folder;
    private final IndexFeeder feeder;
    private volatile @Nullable UniqueTable known;
    private @Nullable WinnerIndex index;
    private OffsetSet indexed = new OffsetSet();
    private long basis;
    private SupersededRows found = new SupersededRows();

    /** Whether {@link #found} is all that is superseded, and not an addition to what the lake has. */
    private boolean anew;

    Deduplicator(Lake lake, AmendmentCommitter amendments, Table table) {
        this.lake = lake;
        this.topic = amendments.topic();
        this.amendments = amendments;
        this.view = table.view();
        this.version = table.version();
        this.folder = Layout.viewFolder(view, version);
        this.feeder = new IndexFeeder(
                lake.store(), topic, requireNonNull(table.unique()), table.columns(), lake.memory()::mergeBytes);
    }

    /** Any thread may call this. */
    UniqueTable table(Inventory inventory) throws IOException {
        UniqueTable table = UniqueTable.read(lake.store(), topic, view, version, inventory, known);
        known = table;
        return table;
    }

    /**
     * Returns once the table has all that was committed before the call.
     *
     * @param keepIndex whether more rows are expected
     */
    void catchUp(boolean keepIndex, FileMerger.Progress progress) throws IOException {
        for (boolean done = false; !done; ) {
            Inventory inventory = amendments.inventory();
            if ((!keepIndex || (index != null && !anew)) && UniqueTable.isCurrent(inventory.totals(), view, version)) {
                break;
            }
            List<KeptFile> files = inventory.list(group -> group.liveIn(folder));
            try {
                done = updateIndex(inventory, files, progress) && commit(inventory, files);
            } catch (NoSuchFileException gone) {
                if (amendments
                                .inventory()
                                .find(List.of(Layout.withinTopic(topic, gone.getFile())))
                                .size()
                        == 1) {
                    throw new CorruptLakeException(gone.getFile(), "is missing");
                }
            }
        }
        if (!keepIndex) {
            close();
        }
    }

    /** Returns false if it must start over. */
    private boolean updateIndex(Inventory inventory, List<KeptFile> files, FileMerger.Progress progress)
            throws IOException {
        TopicTotals totals = inventory.totals();
        UniqueTotals stored = totals.unique(view, version);
        boolean stale = UniqueTable.isStale(totals, view, version);
        if (basis != totals.thinnedAt(folder) || (stale && !anew)) {
            close();
            anew = stale;
        }
        WinnerIndex current = index;
        if (current == null) {
            SupersededRows settled =
                    anew ? settledByErasure() : table(inventory).allSuperseded();
            current = feeder.newIndex();
            index = current;
            basis = totals.thinnedAt(folder);
            current.keepOnly(files);
            current.settle(settled);
            OffsetSet old = OffsetSet.of(anew ? totals.view(view, version).built() : stored.offsets());
            rebuild(
                    current,
                    files.stream()
                            .filter(file -> file.merged() || old.contains(file.range()))
                            .toList(),
                    progress);
            current.settle(new SupersededRows());
            indexed = old;
        }
        current.keepOnly(files);
        List<KeptFile> news = files.stream()
                .filter(file -> !file.merged() && !indexed.contains(file.range()))
                .toList();
        if (!feeder.feed(current, news, found, rows -> progress.check())) {
            close();
            anew = true;
            return false;
        }
        indexed = OffsetSet.of(totals.view(view, version).built());
        report(current, null, null);
        return true;
    }

    private SupersededRows settledByErasure() throws IOException {
        Optional<ErasureOrder> order = ErasureOrder.oldest(lake.store(), topic);
        byte[] rows = order.map(each -> each.settled().get(folder)).orElse(null);
        return rows == null ? new SupersededRows() : SupersededRows.decode(Layout.erasures(topic), rows);
    }

    private void rebuild(WinnerIndex empty, List<KeptFile> files, FileMerger.Progress progress) throws IOException {
        long total = files.stream().mapToLong(KeptFile::rows).sum();
        AtomicLong read = new AtomicLong();
        boolean whole = false;
        try {
            // Else what it finds is in the lake already.
            whole = feeder.feed(empty, files, anew ? found : new SupersededRows(), rows -> {
                report(empty, total, read.addAndGet(rows));
                progress.check();
            });
        } finally {
            if (!whole) {
                close();
            }
        }
    }

    private void report(WinnerIndex current, @Nullable Long total, @Nullable Long read) {
        lake.meters()
                .of(topic)
                .indexes()
                .put(folder, new IndexState(current.keys(), current.bytes(), total, read, null));
    }

    /** Returns false if the table or the view's rows have changed meanwhile. */
    private boolean commit(Inventory inventory, List<KeptFile> files) throws IOException {
        List<SegmentRange> offsets =
                inventory.totals().undeduplicated(view, version).runs();
        if (offsets.isEmpty() && !anew) {
            found = new SupersededRows();
            return true;
        }
        UniqueTable table = table(inventory);
        List<SegmentRange> kept = OffsetSet.hull(files.stream().flatMap(file -> file.offsets().stream()));
        Draft draft = anew ? replacing(table, kept) : adding(table, kept);
        Staging staging = amendments.staging();
        Map<String, String> moves = new TreeMap<>();
        List<MergedFile> written =
                draft.rows().size() == 0 ? List.of() : List.of(stage(draft.rows(), inventory, staging, moves));
        UniqueChange change = new UniqueChange(
                view,
                version,
                offsets,
                draft.more(),
                basis,
                draft.released().stream().map(KeptFile::path).toList());
        boolean committed = amendments.commit(last -> {
            Inventory now = amendments.inventory(last);
            boolean holds = now.totals().thinnedAt(folder) == basis
                    && now.totals().unique(view, version).equals(table.totals())
                    && now.stillHas(draft.released())
                    && (!anew || table(now).pruned().equals(table.pruned()));
            return holds
                    ? Optional.of(Amendment.adding(List.of(), written, moves).and(change))
                    : Optional.empty();
        });
        if (committed) {
            found = new SupersededRows();
            anew = false;
        } else {
            lake.store().deleteAll(List.copyOf(moves.keySet()));
        }
        return committed;
    }

    private Draft adding(UniqueTable table, List<SegmentRange> kept) {
        SupersededRows rows = found.within(kept);
        table.superseded().values().forEach(rows::removeAll);
        long more = rows.size();
        long bytes = rows.encode().length;
        List<KeptFile> released = new ArrayList<>();
        for (KeptFile file : table.superseded().keySet().stream()
                .sorted(Comparator.comparingLong(KeptFile::bytes))
                .toList()) {
            if (more > 0 && file.bytes() <= Math.max(SMALL_BYTES, GROWTH * bytes)) {
                rows.addAll(requireNonNull(table.superseded().get(file)).within(kept));
                bytes += file.bytes();
                released.add(file);
            }
        }
        return new Draft(rows, more, released);
    }

    /** A pruned file goes if it lacks a row that has come back. */
    private Draft replacing(UniqueTable table, List<SegmentRange> kept) throws IOException {
        SupersededRows before = new SupersededRows();
        table.superseded().values().forEach(part -> before.addAll(part.within(kept)));
        boolean lost = table.totals().basis() == UniqueTotals.LOST;
        long more = lost ? 0 : found.size() - before.size();
        before.removeAll(found);
        List<KeptFile> released = new ArrayList<>(table.superseded().keySet());
        List<KeptFile> sound = table.parts().stream()
                .filter(part -> !lost && before.countOf(part.source()) == 0)
                .map(UniqueTable.Part::file)
                .toList();
        table.pruned().stream().filter(file -> !sound.contains(file)).forEach(released::add);
        return new Draft(found, more, released);
    }

    private MergedFile stage(SupersededRows rows, Inventory inventory, Staging staging, Map<String, String> moves)
            throws IOException {
        String path = Layout.MERGED + Layout.supersededFolder(view, version) + "/" + UUID.randomUUID() + ".json";
        try (StagedOutput out = staging.create()) {
            out.write(rows.encode());
            StagedFile file = out.finish(Artifact.Kind.SUPERSEDED, view, version, path, rows.size());
            staging.awaitFinished();
            moves.put(file.stagedPath(), Layout.topic(topic) + "/" + path);
            Instant time = inventory.totals().committedAt();
            return MergedFile.derived(file.artifact(), rows.hull(), time, time);
        }
    }

    /** Drops the index, and all that it has found and not committed. */
    @Override
    public void close() {
        if (index != null) {
            index.close();
        }
        index = null;
        found = new SupersededRows();
        lake.meters().of(topic).indexes().remove(folder);
    }

    /**
     * @param rows those of the new file
     * @param more how many more are superseded than before
     */
    private record Draft(SupersededRows rows, long more, List<KeptFile> released) {}
}

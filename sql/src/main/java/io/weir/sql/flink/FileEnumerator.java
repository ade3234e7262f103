package io.weir.sql.flink;

import static java.util.Objects.requireNonNull;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.store.Store;
import io.weir.sql.iceberg.Partitioning;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableFile;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;

/** Hands out splits, oldest first, one for each request. It follows offsets and not files, so a merge gives no row again. */
final class FileEnumerator implements SplitEnumerator<TableSplit, PendingSplits> {
    /** With so many files waiting, newer commits are left in the lake. */
    private static final int MAX_WAITING_FILES = 10_000;

    private final SplitEnumeratorContext<TableSplit> context;
    private final ScanSpec scan;
    private final Store store;
    private final Deque<TableSplit> waiting;
    private final Set<Integer> idleReaders = new LinkedHashSet<>();
    private final InventoryTracker inventories;
    private PendingSplits.Position position;
    /** Only the polling thread uses it. It runs ahead of {@code position} until a poll's result has been taken. */
    private PendingSplits.Position polled;

    private volatile boolean full;

    FileEnumerator(SplitEnumeratorContext<TableSplit> context, ScanSpec scan, PendingSplits pending)
            throws IOException {
        this.context = context;
        this.scan = scan;
        this.store = scan.lake().open();
        this.waiting = new ArrayDeque<>(pending.splits());
        this.inventories = new InventoryTracker(store, scan.table().topic());
        this.position = pending.position();
        this.polled = position;
    }

    @Override
    public void start() {
        Duration interval = scan.pollInterval();
        if (interval != null) {
            Predicate<TableFile> wanted = new Partitioning(scan.table()).mayMatch(scan.filter());
            context.callAsync(() -> poll(wanted), this::take, 0, interval.toMillis());
        }
    }

    @Override
    public void handleSplitRequest(int reader, @Nullable String host) {
        idleReaders.add(reader);
        assign();
    }

    @Override
    public void addSplitsBack(List<TableSplit> splits, int reader) {
        idleReaders.remove(reader);
        for (int index = splits.size() - 1; index >= 0; index--) {
            waiting.addFirst(splits.get(index));
        }
        assign();
    }

    @Override
    public void addReader(int reader) {}

    @Override
    public PendingSplits snapshotState(long checkpoint) {
        return new PendingSplits(position, List.copyOf(waiting));
    }

    @Override
    public void close() throws IOException {
        store.close();
    }

    private PendingSplits poll(Predicate<TableFile> wanted) throws IOException {
        Inventory inventory = full ? null : inventories.latest();
        if (inventory == null || inventory.commit() <= polled.commit()) {
            return new PendingSplits(polled, List.of());
        }
        LakeTable table = scan.table();
        List<SegmentRange> seen = polled.seen();
        if (seen == null) {
            seen = requireNonNull(PendingSplits.Position.of(
                            table, inventories.at(polled.commit()).totals())
                    .seen());
        }
        polled = PendingSplits.Position.of(table, inventory.totals());
        OffsetSet news = OffsetSet.of(requireNonNull(polled.seen())).removeAll(seen);
        List<SegmentRange> missed = news.within(inventory.totals().retired().getOrDefault(table.folder(), List.of()));
        if (!missed.isEmpty()) {
            throw new IOException(
                    "rows of " + OffsetSet.describe(missed) + " were retired before the query had read them");
        }
        return new PendingSplits(
                polled,
                inventory.list(files -> files.liveIn(table.folder()) && news.overlapsAny(files.offsets())).stream()
                        .filter(file -> wanted.test(TableFile.of(file)))
                        .map(file -> TableSplit.of(file, news.within(file.offsets())))
                        .toList());
    }

    private void take(PendingSplits news, @Nullable Throwable failure) {
        if (failure != null) {
            throw new IllegalStateException(
                    "cannot follow topic " + scan.table().topic(), failure);
        }
        position = news.position();
        waiting.addAll(news.splits());
        assign();
    }

    private void assign() {
        idleReaders.retainAll(context.registeredReaders().keySet());
        for (int reader : List.copyOf(idleReaders)) {
            if (!waiting.isEmpty()) {
                context.assignSplit(waiting.remove(), reader);
                idleReaders.remove(reader);
            } else if (scan.pollInterval() == null) {
                context.signalNoMoreSplits(reader);
                idleReaders.remove(reader);
            }
        }
        full = waiting.size() >= MAX_WAITING_FILES;
    }
}

package io.weir.sql.flink;

import io.weir.lake.chain.Chain;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Store;
import io.weir.sql.iceberg.Partitioning;
import io.weir.sql.table.TableChanges;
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
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.jspecify.annotations.Nullable;

/** Hands out files, oldest first, one for each request. */
final class FileEnumerator implements SplitEnumerator<FileSourceSplit, PendingSplits> {
    /** With so many files waiting, newer commits are left in the lake. */
    private static final int MAX_WAITING_FILES = 10_000;

    private static final int MAX_COMMITS_PER_POLL = 100;

    private final SplitEnumeratorContext<FileSourceSplit> context;
    private final ScanSpec scan;
    private final Store store;
    private final Deque<FileSourceSplit> waiting;
    private final Set<Integer> idleReaders = new LinkedHashSet<>();
    private long commit;
    /** Only the polling thread uses it. It runs ahead of {@code commit} until a poll's result has been taken. */
    private long polledCommit;

    private volatile boolean full;

    FileEnumerator(SplitEnumeratorContext<FileSourceSplit> context, ScanSpec scan, PendingSplits pending)
            throws IOException {
        this.context = context;
        this.scan = scan;
        this.store = scan.lake().open();
        this.waiting = new ArrayDeque<>(pending.splits());
        this.commit = pending.commit();
        this.polledCommit = commit;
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
    public void addSplitsBack(List<FileSourceSplit> splits, int reader) {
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
        return new PendingSplits(commit, List.copyOf(waiting));
    }

    @Override
    public void close() throws IOException {
        store.close();
    }

    private PendingSplits poll(Predicate<TableFile> wanted) throws IOException {
        Chain<Manifest> manifests = Manifest.chain(store, scan.table().topic());
        TableChanges changes = new TableChanges(scan.table());
        long reached = polledCommit;
        while (!full && reached - polledCommit < MAX_COMMITS_PER_POLL && manifests.has(reached + 1)) {
            changes.include(manifests.read(++reached));
        }
        polledCommit = reached;
        return new PendingSplits(
                reached,
                FileSplits.of(changes.withNewRows().stream().filter(wanted).toList()));
    }

    private void take(PendingSplits polled, @Nullable Throwable failure) {
        if (failure != null) {
            throw new IllegalStateException(
                    "cannot follow topic " + scan.table().topic(), failure);
        }
        commit = polled.commit();
        waiting.addAll(polled.splits());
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

package io.weir.sql.flink;

import io.weir.lake.Lake;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;

/** Hands out splits, oldest first, one for each request. A watermark follows the splits that it covers. */
final class FileEnumerator implements SplitEnumerator<TableSplit, PendingSplits> {
    /** With so many files waiting, newer commits are left in the lake. */
    private static final int MAX_WAITING_FILES = 10_000;

    private final SplitEnumeratorContext<TableSplit> context;
    private final ScanSpec scan;
    private final Store store;
    private final Deque<TableSplit> waiting;
    private final Set<Integer> idleReaders = new LinkedHashSet<>();
    private final Map<Integer, Long> sentWatermarks = new HashMap<>();

    /** By how many splits must have been handed out first. */
    private final NavigableMap<Long, Long> watermarks = new TreeMap<>();

    private PendingSplits.Position position;
    private long handedOut;
    private volatile boolean full;

    FileEnumerator(SplitEnumeratorContext<TableSplit> context, ScanSpec scan, PendingSplits pending)
            throws IOException {
        this.context = context;
        this.scan = scan;
        this.store = scan.lake().open();
        this.waiting = new ArrayDeque<>(pending.splits());

        this.position = pending.position();
    }

    @Override
    public void start() {
        Duration interval = scan.pollInterval();
        if (interval != null) {
            // It runs ahead of the position until a poll's result has been taken.
            TableFollower follower = new TableFollower(new Lake(store), scan, position);
            context.callAsync(
                    () -> full ? Optional.<TableFollower.News>empty() : Optional.of(follower.poll()),
                    this::take,
                    0,
                    interval.toMillis());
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
            handedOut--;
        }
        // The splits are now in another order than the watermarks were counted in.
        Map.Entry<Long, Long> latest = watermarks.lastEntry();
        watermarks.clear();
        if (latest != null) {
            watermarks.put(handedOut + waiting.size(), latest.getValue());
        }
        assign();
    }

    @Override
    public void addReader(int reader) {
        sentWatermarks.remove(reader);
    }

    @Override
    public PendingSplits snapshotState(long checkpoint) {
        return new PendingSplits(position, List.copyOf(waiting));
    }

    @Override
    public void close() throws IOException {
        store.close();
    }

    private void take(Optional<TableFollower.News> polled, @Nullable Throwable failure) {
        if (failure != null) {
            throw new IllegalStateException(
                    "cannot follow topic " + scan.table().topic(), failure);
        }
        polled.ifPresent(news -> {
            position = news.pending().position();
            waiting.addAll(news.pending().splits());
            if (news.completeUntil() != null) {
                // Flink's watermark says that no row has that very time either.
                watermarks.put(handedOut + waiting.size(), news.completeUntil().toEpochMilli() - 1);
            }
        });
        assign();
    }

    private void assign() {
        idleReaders.retainAll(context.registeredReaders().keySet());
        for (int reader : List.copyOf(idleReaders)) {
            sendWatermark(reader);
            if (!waiting.isEmpty()) {
                handedOut++;
                context.assignSplit(waiting.remove(), reader);
                idleReaders.remove(reader);
            } else if (scan.pollInterval() == null) {
                context.signalNoMoreSplits(reader);
                idleReaders.remove(reader);
            }
        }
        full = waiting.size() >= MAX_WAITING_FILES;
    }

    /** To a reader that has asked for more, and so has read all that it was given. */
    private void sendWatermark(int reader) {
        Map.Entry<Long, Long> due = watermarks.floorEntry(handedOut);
        if (due != null && !due.getValue().equals(sentWatermarks.put(reader, due.getValue()))) {
            watermarks.headMap(due.getKey()).clear();
            context.sendEventToSourceReader(reader, new TableSourceReader.WatermarkEvent(due.getValue()));
        }
    }
}

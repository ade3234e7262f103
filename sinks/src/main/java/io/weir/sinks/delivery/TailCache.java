package io.weir.sinks.delivery;

import io.weir.lake.message.Batch;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The latest batches of all topics, up to a number of bytes. The oldest go first. */
final class TailCache {
    private static final int ENTRY_BYTES = 160;

    private final long limitBytes;
    private final Deque<Cached> oldestFirst = new ArrayDeque<>();
    private long bytes;

    TailCache(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    Tail newTail() {
        return new Tail();
    }

    /** One partition's share. It may have gaps. */
    final class Tail {
        private final NavigableMap<Long, Batch> batches = new TreeMap<>();

        void add(Batch batch) {
            // A small slice would keep a whole log entry in memory, uncounted.
            Batch kept = batch.length() < batch.bytes().length / 2 ? batch.copy() : batch;
            Cached cached = new Cached(this, kept.firstOffset(), ENTRY_BYTES + (long) kept.bytes().length);
            synchronized (TailCache.this) {
                if (batches.putIfAbsent(cached.firstOffset(), kept) == null) {
                    oldestFirst.add(cached);
                    bytes += cached.bytes();
                }
                while (bytes > limitBytes) {
                    Cached oldest = oldestFirst.remove();
                    oldest.tail().batches.remove(oldest.firstOffset());
                    bytes -= oldest.bytes();
                }
            }
        }

        @Nullable
        Batch holding(long offset) {
            synchronized (TailCache.this) {
                Map.Entry<Long, Batch> entry = batches.floorEntry(offset);
                return entry != null && offset < entry.getValue().nextOffset() ? entry.getValue() : null;
            }
        }
    }

    private record Cached(Tail tail, long firstOffset, long bytes) {}
}

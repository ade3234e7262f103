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
            synchronized (TailCache.this) {
                if (batches.putIfAbsent(batch.firstOffset(), batch) == null) {
                    count(this, batch);
                }
                while (bytes > limitBytes) {
                    Cached oldest = oldestFirst.remove();
                    oldest.tail().batches.remove(oldest.firstOffset());
                    bytes -= oldest.bytes();
                }
            }
        }

        void clear() {
            synchronized (TailCache.this) {
                batches.clear();
                bytes -= oldestFirst.stream()
                        .filter(cached -> cached.tail().equals(this))
                        .mapToLong(Cached::bytes)
                        .sum();
                oldestFirst.removeIf(cached -> cached.tail().equals(this));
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

    /** Batches that follow each other mostly share an array. It counts for the last of them, which keeps it longest. */
    @SuppressWarnings("ReferenceEquality")
    private void count(Tail tail, Batch batch) {
        Cached newest = oldestFirst.peekLast();
        if (newest != null && newest.array() == batch.bytes()) {
            oldestFirst.removeLast();
            oldestFirst.add(new Cached(newest.tail(), newest.firstOffset(), newest.array(), ENTRY_BYTES));
            bytes -= newest.array().length;
        }
        oldestFirst.add(
                new Cached(tail, batch.firstOffset(), batch.bytes(), ENTRY_BYTES + (long) batch.bytes().length));
        bytes += oldestFirst.getLast().bytes();
    }

    private record Cached(Tail tail, long firstOffset, byte[] array, long bytes) {}
}

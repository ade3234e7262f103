package io.weir.job;

import io.weir.lake.message.Batch;
import java.io.IOException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Keeps large batches while only their handles cross Flink's exchange, which would copy each four times. It serves a
 * job whose tasks are all in this process. When it is full, batches travel whole, and so fill Flink's buffers and hold
 * the source back as usual.
 */
final class LocalBatchExchange {
    static final LocalBatchExchange OF_THIS_PROCESS =
            new LocalBatchExchange(Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 32));

    private static final int SMALLEST_BYTES = 8 << 10;

    private final long limitBytes;
    private final Map<Long, Kept> kept = new HashMap<>();
    /** How many batches lie in each array. One is enough to keep all of it in memory. */
    private final IdentityHashMap<byte[], Integer> slices = new IdentityHashMap<>();

    private final Map<String, Integer> attempts = new HashMap<>();
    private long bytes;
    private long lastHandle;

    LocalBatchExchange(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** Gives no handle if the batch is to travel whole. */
    synchronized OptionalLong put(String run, Batch batch) {
        long more = slices.containsKey(batch.bytes()) ? 0 : batch.bytes().length;
        if (batch.length() < SMALLEST_BYTES || bytes + more > limitBytes) {
            return OptionalLong.empty();
        }
        bytes += more;
        slices.merge(batch.bytes(), 1, Integer::sum);
        kept.put(++lastHandle, new Kept(run, batch));
        return OptionalLong.of(lastHandle);
    }

    synchronized Batch take(long handle) throws IOException {
        Kept found = kept.remove(handle);
        if (found == null) {
            throw new IOException("a batch was dropped by a restart of the job, which replays it from the log");
        }
        byte[] array = found.batch().bytes();
        if (slices.computeIfPresent(array, (same, count) -> count == 1 ? null : count - 1) == null) {
            bytes -= array.length;
        }
        return found.batch();
    }

    /**
     * Drops what a run's failed attempt left. Not as its tasks close, or a writer that misses a batch could fail first,
     * and hide the true cause.
     */
    synchronized void begin(String run, int attempt) throws IOException {
        Integer before = attempts.put(run, attempt);
        if (before != null && before != attempt) {
            for (Map.Entry<Long, Kept> left : Map.copyOf(kept).entrySet()) {
                if (left.getValue().run().equals(run)) {
                    take(left.getKey());
                }
            }
        }
    }

    private record Kept(String run, Batch batch) {}
}

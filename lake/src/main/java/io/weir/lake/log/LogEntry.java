package io.weir.lake.log;

import io.weir.lake.message.Batch;
import java.util.List;

/**
 * One write of the log, stored whole or not at all. {@link EntryFormat} has its bytes.
 *
 * @param receipts what producers were told, as {@code Receipt} encodes it
 * @param batches in order of partition, then of offset
 * @param size its stored size
 * @param messages how many the topic has had, with these; {@link #UNKNOWN} in format 1. It sizes a loss before this entry
 * @param overlap how many entries before it were not yet durable when it was written. All earlier ones were
 */
public record LogEntry(
        long number, long timeMicros, byte[] receipts, List<Batch> batches, int size, long messages, int overlap) {
    /** Batches are joined up to this size. It keeps the records that pass through Flink small. */
    public static final int BATCH_BYTES = 1 << 20;

    public static final long UNKNOWN = -1;
}

package io.weir.lake.log;

import io.weir.lake.message.Batch;

/**
 * A place between two entries of a topic's log, as the totals of all before it.
 *
 * @param entries also the number of the next entry
 * @param timeMicros the latest ingest time
 */
public record LogMark(long entries, long messages, long bytes, long timeMicros) {
    public static final LogMark START = new LogMark(0, 0, 0, 0);

    public LogMark after(LogEntry entry) {
        long count = messages;
        for (Batch batch : entry.batches()) {
            count += batch.count();
        }
        return new LogMark(entry.number() + 1, count, bytes + entry.size(), entry.timeMicros());
    }
}

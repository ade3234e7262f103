package io.weir.lake.history;

import io.weir.lake.log.LogEntry;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import java.io.Serializable;
import java.util.List;

/**
 * Some durable entries of a topic's log, a few megabytes at most unless there is only one.
 *
 * @param endEntry the one after them
 * @param offsets of their messages, or of those that are wanted
 * @param timeMicros no later message has an earlier ingest time
 */
public record LogSlice(long firstEntry, long endEntry, List<SegmentRange> offsets, long timeMicros)
        implements Serializable {
    static LogSlice of(List<LogEntry> entries) {
        OffsetSet offsets = new OffsetSet();
        entries.stream()
                .flatMap(entry -> entry.batches().stream())
                .forEach(batch ->
                        offsets.add(new SegmentRange(batch.partition(), batch.firstOffset(), batch.nextOffset() - 1)));
        LogEntry last = entries.get(entries.size() - 1);
        return new LogSlice(entries.get(0).number(), last.number() + 1, offsets.runs(), last.timeMicros());
    }

    public LogSlice without(List<SegmentRange> unwanted) {
        return new LogSlice(
                firstEntry, endEntry, OffsetSet.of(offsets).removeAll(unwanted).runs(), timeMicros);
    }
}

package io.weir.lake.history;

import io.weir.lake.decision.Decision;
import io.weir.lake.log.Log;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.log.LogReader;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Batch;
import io.weir.lake.owner.TopicOwner.Head;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A pass over a log that knows the offsets of the place that it has reached. */
final class LogScan {
    private final LogReader reader;
    private final LogOffsetIndex offsetIndex;
    private Head place;

    LogScan(Log log, Decision committed, Head start, LogOffsetIndex offsetIndex) {
        this.reader = log.reader(committed.logs(), start.mark().entries());
        this.offsetIndex = offsetIndex;
        this.place = start;
    }

    Head place() {
        return place;
    }

    boolean isBefore(Head end) {
        return place.mark().entries() < end.mark().entries();
    }

    /** The batches of the next few megabytes. After a failure the scan must not be used again. */
    List<Batch> read(Head end, MemoryPool.Charge large) throws IOException {
        List<Batch> batches = new ArrayList<>();
        LogMark mark = place.mark();
        long[] offsets = place.nextOffsets().clone();
        for (LogEntry entry : reader.read(end.mark().entries(), large)) {
            mark = mark.after(entry);
            for (Batch batch : entry.batches()) {
                offsets[batch.partition()] = batch.nextOffset();
                batches.add(batch);
            }
        }
        place = new Head(mark, offsets);
        offsetIndex.add(place);
        return batches;
    }
}

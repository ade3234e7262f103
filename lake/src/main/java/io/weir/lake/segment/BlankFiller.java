package io.weir.lake.segment;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Blank;
import io.weir.lake.message.Frames;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives every offset of a segment, from a reader that may leave some out. Those become blanks. */
public final class BlankFiller implements BatchReader {
    private final BatchReader source;
    private final SegmentRange range;
    private final OffsetSet filled = new OffsetSet();
    private @Nullable Batch waiting;
    private long next;
    private long timeMicros;

    /** @param timeMicros for the blanks, if there is no message to take a time from */
    public BlankFiller(BatchReader source, SegmentRange range, long timeMicros) {
        this.source = source;
        this.range = range;
        this.next = range.firstOffset();
        this.timeMicros = timeMicros;
    }

    @Override
    public @Nullable Batch next() throws IOException {
        Batch batch = waiting == null ? source.next() : waiting;
        long until = batch == null ? range.lastOffset() + 1 : batch.firstOffset();
        if (until < next || (batch != null && batch.nextOffset() > range.lastOffset() + 1)) {
            throw new CorruptLakeException(
                    range.segmentPath(), "has offset " + until + " out of place in what it is read from");
        }
        waiting = until > next ? batch : null;
        if (batch != null) {
            Frames frames = batch.frames();
            // A blank has the time of the message after it, or at the end, of the one before.
            for (boolean more = true; more && frames.next(); more = until == next) {
                timeMicros = frames.ingestedAtMicros();
            }
        }
        if (until > next) {
            batch = Blank.batch(range.partition(), next, until, timeMicros);
            filled.add(new SegmentRange(range.partition(), next, batch.nextOffset() - 1));
        }
        next = batch == null ? next : batch.nextOffset();
        return batch;
    }

    /** The blanks that it has made so far. */
    public List<SegmentRange> filled() {
        return filled.runs();
    }
}

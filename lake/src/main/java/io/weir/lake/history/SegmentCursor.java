package io.weir.lake.history;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.segment.SegmentIndex;
import io.weir.lake.segment.SegmentReader;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one committed segment, from raw Parquet where the segment is damaged. One thread may use it at a time. */
final class SegmentCursor {
    private final Lake lake;
    private final String topic;
    private final KeptFile segment;
    private final History.Fallback fallback;
    private @Nullable SegmentReader reader;
    private @Nullable BatchReader raw;
    private @Nullable Batch lastOfRaw;

    SegmentCursor(Lake lake, String topic, KeptFile segment, History.Fallback fallback) {
        this.lake = lake;
        this.topic = topic;
        this.segment = segment;
        this.fallback = fallback;
    }

    SegmentRange range() {
        return segment.range();
    }

    /** Some messages, among which is this offset. */
    Batch read(long offset) throws IOException {
        if (raw == null || (lastOfRaw != null && offset < lastOfRaw.firstOffset())) {
            try {
                SegmentReader open = open();
                return open.read(open.blockOf(offset));
            } catch (IOException e) {
                raw = openRaw(e, offset);
                lastOfRaw = null;
            }
        }
        while (lastOfRaw == null || lastOfRaw.nextOffset() <= offset) {
            lastOfRaw = requireNonNull(raw.next());
        }
        return lastOfRaw;
    }

    /** The first offset that was ingested at or after a time, or else the one after the segment. */
    long firstAt(long timeMicros) throws IOException {
        long offset = range().firstOffset();
        try {
            for (SegmentIndex.Block block : open().index().blocks()) {
                offset = block.firstTimeMicros() < timeMicros ? block.firstOffset() : offset;
            }
        } catch (IOException e) {
            raw = openRaw(e, offset);
        }
        while (offset <= range().lastOffset()) {
            Batch batch = read(offset);
            offset = batch.firstAt(timeMicros);
            if (offset < batch.nextOffset()) {
                break;
            }
        }
        return offset;
    }

    /** See {@link SegmentReader#blocksReaching}. All of it, where its indexes are damaged. */
    List<SegmentRange> reaching(long timestampMillis) throws IOException {
        try {
            return open().blocksReaching(timestampMillis);
        } catch (IOException e) {
            if (!Fault.isDamage(e)) {
                throw e;
            }
            return List.of(range());
        }
    }

    /** If so it holds a row group, and is not worth keeping at its end. */
    boolean readsRaw() {
        return raw != null;
    }

    private SegmentReader open() throws IOException {
        if (reader == null) {
            reader = new SegmentReader(lake.store(), segment.lakePath(topic));
        }
        return reader;
    }

    private BatchReader openRaw(IOException failure, long offset) throws IOException {
        if (!Fault.isDamage(failure)) {
            throw failure;
        }
        Decisions decisions = lake.decisions(topic);
        if (decisions.isBeingErased(segment.path())) {
            decisions.finish(decisions.last().orElseThrow());
        }
        Inventory now = lake.inventory(topic).latest();
        if (!now.stillHas(List.of(segment))) {
            throw new OutdatedException();
        }
        Fault fault = Fault.of(segment.lakePath(topic), failure);
        fallback.onDamage().accept(fault);
        SegmentRange rest = new SegmentRange(range().partition(), offset, range().lastOffset());
        List<KeptFile> files = RawMessages.files(now, rest);
        for (KeptFile file : files) {
            files = lake.store().exists(file.lakePath(topic)) ? files : List.of();
        }
        if (files.isEmpty()) {
            throw new CorruptLakeException(
                    fault.path(), fault.problem() + ", and no raw Parquet has its messages; run weir repair");
        }
        return RawMessages.open(lake.store(), topic, rest, files, fallback.raw());
    }

    /** A later commit has merged, rewritten or retired the segment, so it must be looked up again. */
    static final class OutdatedException extends IOException {
        private static final long serialVersionUID = 1L;
    }
}

package io.weir.lake.history;

import static java.util.Objects.requireNonNull;

import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.segment.SegmentIndex;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Reads one committed segment, from its raw Parquet where the segment is damaged. One thread may use it at a time. */
final class SegmentCursor {
    private final Store store;
    private final String topic;
    private final SegmentLocator locator;
    private final SegmentLocator.Segment segment;
    private final History.Fallback fallback;
    private @Nullable SegmentReader reader;
    private @Nullable BatchReader raw;
    private @Nullable Batch lastOfRaw;

    SegmentCursor(
            Store store,
            String topic,
            SegmentLocator locator,
            SegmentLocator.Segment segment,
            History.Fallback fallback) {
        this.store = store;
        this.topic = topic;
        this.locator = locator;
        this.segment = segment;
        this.fallback = fallback;
    }

    SegmentLocator.Segment segment() {
        return segment;
    }

    /** Some messages, among which is this offset. Throws {@link RetiredException} if retention has taken them. */
    Batch read(long offset, Decision committed) throws IOException {
        if (raw == null || (lastOfRaw != null && offset < lastOfRaw.firstOffset())) {
            try {
                SegmentReader open = open();
                return open.read(open.blockOf(offset));
            } catch (IOException e) {
                raw = openRaw(e, committed);
                lastOfRaw = null;
            }
        }
        while (lastOfRaw == null || lastOfRaw.nextOffset() <= offset) {
            lastOfRaw = requireNonNull(raw.next());
        }
        return lastOfRaw;
    }

    /** The first offset that was ingested at or after a time, or else the one after the segment. */
    long firstAt(long timeMicros, Decision committed) throws IOException {
        long offset = segment.range().firstOffset();
        try {
            for (SegmentIndex.Block block : open().index().blocks()) {
                offset = block.firstTimeMicros() < timeMicros ? block.firstOffset() : offset;
            }
        } catch (IOException e) {
            raw = openRaw(e, committed);
        }
        while (offset <= segment.range().lastOffset()) {
            Batch batch = read(offset, committed);
            offset = History.firstAt(batch, timeMicros);
            if (offset < batch.nextOffset()) {
                break;
            }
        }
        return offset;
    }

    /** If so it holds a row group, and is not worth keeping at its end. */
    boolean readsRaw() {
        return raw != null;
    }

    private SegmentReader open() throws IOException {
        if (reader == null) {
            reader = new SegmentReader(store, segment.path());
        }
        return reader;
    }

    private BatchReader openRaw(IOException failure, Decision committed) throws IOException {
        if (!Fault.isDamage(failure)) {
            throw failure;
        }
        OptionalLong kept =
                failure instanceof NoSuchFileException ? locator.firstKeptAfter(segment) : OptionalLong.empty();
        if (kept.isPresent()) {
            throw new RetiredException(kept.getAsLong());
        }
        Fault fault = Fault.of(segment.path(), failure);
        fallback.onDamage().accept(fault);
        List<Artifact> files = locator.rawFiles(segment, committed);
        for (Artifact file : files) {
            files = store.exists(Layout.topic(topic) + "/" + file.path()) ? files : List.of();
        }
        if (files.isEmpty()) {
            throw new CorruptLakeException(
                    fault.path(), fault.problem() + ", and no raw Parquet has its messages; run weir repair");
        }
        return RawMessages.open(store, topic, segment.range(), files, fallback.raw());
    }

    /** Retention has taken the segment. */
    static final class RetiredException extends IOException {
        private static final long serialVersionUID = 1L;

        final long firstKept;

        RetiredException(long firstKept) {
            this.firstKept = firstKept;
        }
    }
}

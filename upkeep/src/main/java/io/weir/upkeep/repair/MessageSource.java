package io.weir.upkeep.repair;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.BlankFiller;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.segment.SegmentRemains;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The best copy that is left of each of some messages: a segment, else raw Parquet, else what is sound of a damaged segment. */
final class MessageSource {
    private final SegmentRange range;
    private final NavigableMap<Long, BatchReader.Opener> pieces = new TreeMap<>();
    private final OffsetSet gone = new OffsetSet();
    private String remedy = "rebuild it from the segment";
    private final long blanks;

    /** @param ingested for blanks that have no message to take a time from */
    MessageSource(RepairRun run, TableFormat format, SoundCopies copies, SegmentRange range, Instant ingested)
            throws IOException {
        this.range = range;
        Store store = run.lake.store();
        List<KeptFile> segments = copies.segmentsOf(range);
        OffsetSet left = OffsetSet.of(List.of(range));
        for (KeptFile segment : segments.stream().filter(copies::isSound).toList()) {
            for (SegmentRange piece : left.within(segment.offsets())) {
                pieces.put(
                        piece.firstOffset(),
                        () -> new SegmentReader(store, segment.lakePath(run.topic))
                                .messages(piece.firstOffset(), piece.lastOffset()));
                left.remove(piece);
            }
        }
        // The blanks that this makes are offsets whose loss has been told of before.
        for (SegmentRange piece : copies.inRaw(left.runs())) {
            pieces.put(
                    piece.firstOffset(),
                    () -> RawMessages.open(store, run.topic, piece, copies.rawFilesOf(piece), format));
            left.remove(piece);
            remedy = "rebuild it from raw Parquet";
        }
        for (SegmentRange piece : left.runs()) {
            List<BatchReader.Opener> remains = segments.stream()
                    .filter(segment -> segment.live() && segment.overlaps(piece))
                    .<BatchReader.Opener>map(
                            segment -> () -> new SegmentRemains(store, segment.lakePath(run.topic), segment.range())
                                    .between(piece.firstOffset(), piece.lastOffset()))
                    .toList();
            long timeMicros = ChronoUnit.MICROS.between(Instant.EPOCH, ingested);
            pieces.put(piece.firstOffset(), () -> new BlankFiller(BatchReader.concat(remains), piece, timeMicros));
            BlankFiller trial = new BlankFiller(BatchReader.concat(remains), piece, timeMicros);
            countBlanks(trial);
            gone.addAll(trial.filled());
            remedy = !remains.isEmpty()
                    ? "rebuild it from what is sound of the segment"
                    : piece.equals(range) ? "set it aside, as its messages are no longer kept" : remedy;
        }
        blanks = countBlanks(open());
    }

    private static long countBlanks(BatchReader messages) throws IOException {
        long count = 0;
        for (Batch batch = messages.next(); batch != null; batch = messages.next()) {
            count += batch.blanks();
        }
        return count;
    }

    SegmentRange range() {
        return range;
    }

    /** Completes "would …". */
    String remedy() {
        return remedy;
    }

    /** The offsets for which it has to make blanks. */
    List<SegmentRange> gone() {
        return gone.runs();
    }

    long blanks() {
        return blanks;
    }

    BatchReader open() {
        return BatchReader.concat(List.copyOf(pieces.values()));
    }
}

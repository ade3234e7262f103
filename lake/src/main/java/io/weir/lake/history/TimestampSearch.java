package io.weir.lake.history;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Frames;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Finds, as Kafka does, a partition's first message whose {@linkplain Frames#timestampMillis timestamp} is not before a time. */
public final class TimestampSearch {
    /** A producer's clock may be ahead, so the search takes in so many of the segments that were ingested before the time. */
    private static final int SEGMENTS_BACK = 32;

    private final History history;
    private final int partition;
    private final long millis;

    public TimestampSearch(History history, int partition, long millis) {
        this.history = history;
        this.partition = partition;
        this.millis = millis;
    }

    /** It blocks. */
    public Optional<Found> run() throws IOException {
        return history.attempt(committed -> {
            List<KeptFile> segments = history.segments(partition, committed);
            long earlier = segments.stream()
                    .filter(file -> file.ingestedUntil().toEpochMilli() < millis)
                    .count();
            long next = 0;
            for (KeptFile segment : segments.subList((int) Math.max(0, earlier - SEGMENTS_BACK), segments.size())) {
                SegmentCursor cursor = history.cursor(segment);
                for (SegmentRange blocks : cursor.reaching(millis)) {
                    for (long offset = blocks.firstOffset(); offset <= blocks.lastOffset(); ) {
                        Batch batch = cursor.read(offset);
                        Optional<Found> found = firstIn(batch);
                        if (found.isPresent()) {
                            return found;
                        }
                        offset = batch.nextOffset();
                    }
                }
                next = segment.range().lastOffset() + 1;
            }
            return scanFrom(Math.max(next, committed.nextOffsets().get(partition)));
        });
    }

    private Optional<Found> scanFrom(long first) throws IOException {
        long[] wanted = history.head().nextOffsets().clone();
        long end = wanted[partition];
        Arrays.fill(wanted, HistoryReader.NONE);
        HistoryReader reader = history.reader();
        for (wanted[partition] = first; wanted[partition] < end; ) {
            HistoryReader.Read read = reader.read(wanted);
            if (read instanceof HistoryReader.Read.Removed removed) {
                wanted[partition] = removed.range().lastOffset() + 1;
            } else if (read instanceof HistoryReader.Read.Batches some) {
                for (Batch batch : some.batches()) {
                    Optional<Found> found = firstIn(batch);
                    if (found.isPresent()) {
                        return found;
                    }
                    wanted[partition] = batch.nextOffset();
                }
            }
        }
        return Optional.empty();
    }

    private Optional<Found> firstIn(Batch batch) {
        for (Frames message = batch.frames(); message.nextKept(); ) {
            if (message.timestampMillis() >= millis) {
                return Optional.of(new Found(message.offset(), message.timestampMillis()));
            }
        }
        return Optional.empty();
    }

    /** A message. */
    public record Found(long offset, long timestampMillis) {}
}

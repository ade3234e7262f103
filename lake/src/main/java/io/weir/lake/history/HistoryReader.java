package io.weir.lake.history;

import io.weir.lake.decision.Decision;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Batch;
import io.weir.lake.owner.TopicOwner.Head;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a topic from any offsets, and is quickest when each read continues the last. It serves all partitions at once,
 * because they share the log. Between reads it holds no messages. One thread may use it at a time.
 */
public final class HistoryReader {
    /** In place of an offset, for a partition that is not wanted. */
    public static final long NONE = -1;

    /** Opening the log at another entry reads up to this much to find it. */
    private static final int SEEK_BYTES = 16 << 20;

    private final History history;
    private final Map<Integer, SegmentCursor> open = new HashMap<>();
    private @Nullable LogScan scan;
    private int turn;

    HistoryReader(History history) {
        this.history = history;
    }

    /**
     * A block of a segment, or about 4 MiB of the log, that continues at least one of the wanted partitions. Repeated
     * calls serve each in turn. There are no batches only if all are at their end.
     *
     * @param wanted for each partition the next offset, or {@link #NONE}
     */
    public Read read(long[] wanted) throws IOException {
        return history.attempt(committed -> {
            for (int tried = 0; tried < wanted.length; tried++) {
                turn = (turn + 1) % wanted.length;
                if (wanted[turn] != NONE
                        && wanted[turn] < committed.nextOffsets().get(turn)) {
                    return readSegment(committed, turn, wanted[turn]);
                }
            }
            return readLog(committed, wanted);
        });
    }

    /** As {@link #read}, but no block is read for another partition than this. What the log has for the others comes along. */
    public Read readFor(int partition, long[] wanted) throws IOException {
        return history.attempt(committed -> {
            long[] inLog = wanted.clone();
            Arrays.setAll(inLog, each -> wanted[each] < committed.nextOffsets().get(each) ? NONE : wanted[each]);
            return inLog[partition] == NONE
                    ? readSegment(committed, partition, wanted[partition])
                    : readLog(committed, inLog);
        });
    }

    private Read readSegment(Decision committed, int partition, long offset) throws IOException {
        SegmentCursor cursor = open.remove(partition);
        if (cursor == null || !cursor.range().overlaps(new SegmentRange(partition, offset, offset))) {
            cursor = history.segmentOf(partition, offset, committed).orElse(null);
        }
        if (cursor == null) {
            return new Read.Removed(new SegmentRange(partition, offset, history.earliest(partition, committed) - 1));
        }
        Batch block = cursor.read(offset);
        if (block.nextOffset() <= cursor.range().lastOffset() || !cursor.readsRaw()) {
            open.put(partition, cursor);
        }
        return new Read.Batches(List.of(block));
    }

    private Read readLog(Decision committed, long[] wanted) throws IOException {
        Head end = history.head();
        Head indexedPlace = history.indexedPlace(committed, place -> precedes(place, wanted));
        LogScan current = scan;
        scan = null;
        if (current == null
                || !precedes(current.place(), wanted)
                || indexedPlace.mark().bytes() - current.place().mark().bytes() > SEEK_BYTES) {
            current = history.scan(committed, indexedPlace);
        }
        List<Batch> found = new ArrayList<>();
        while (found.isEmpty() && current.isBefore(end)) {
            try (MemoryPool.Charge large = history.largeEntries()) {
                for (Batch batch : current.read(end, large)) {
                    long offset = wanted[batch.partition()];
                    if (offset != NONE && offset < batch.nextOffset()) {
                        found.add(batch.copy());
                    }
                }
            }
        }
        scan = current;
        return new Read.Batches(found);
    }

    private static boolean precedes(Head place, long[] wanted) {
        return IntStream.range(0, wanted.length)
                .allMatch(
                        partition -> wanted[partition] == NONE || place.nextOffsets()[partition] <= wanted[partition]);
    }

    /** What a read found. */
    public sealed interface Read {
        /** Each partition's are consecutive. Its first may begin before the wanted offset. */
        record Batches(List<Batch> batches) implements Read {}

        /** Retention has removed these offsets, the first of which was wanted. */
        record Removed(SegmentRange range) implements Read {}
    }
}

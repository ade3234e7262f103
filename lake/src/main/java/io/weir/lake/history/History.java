package io.weir.lake.history;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.history.SegmentLocator.Segment;
import io.weir.lake.layout.Layout;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Frames;
import io.weir.lake.owner.TopicOwner.Head;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All that is durable of one topic, during one epoch. Safe for many threads; all but {@link #head} may block.
 *
 * <p>It takes no lock against the committer. It works from the last commit that it knows of, and when the log has been
 * trimmed under it, learns of the commit that did so and starts that step again.
 */
public final class History {
    private final Lake lake;
    private final String topic;
    private final Supplier<Head> head;
    private final Fallback fallback;
    private final SegmentLocator segments;
    private final LogOffsetIndex offsetIndex = new LogOffsetIndex();
    private volatile @Nullable Decision committed;

    /** {@code head} gives the durable end of the log, as {@link TopicOwner#head} does. */
    public History(Lake lake, String topic, Supplier<Head> head, Fallback fallback) {
        this.fallback = fallback;
        this.lake = lake;
        this.topic = topic;
        this.head = head;
        this.segments = new SegmentLocator(lake, topic);
    }

    /** The durable end. It is remembered, so calling this now and then shortens later searches of the log. */
    public Head head() {
        Head end = head.get();
        offsetIndex.add(end);
        return end;
    }

    public HistoryReader reader() {
        return new HistoryReader(this);
    }

    /** The segment of a committed offset. The search starts at {@code fromCommit}, which must not be past it. */
    SegmentCursor segmentOf(int partition, long offset, long fromCommit, Decision decision) throws IOException {
        return new SegmentCursor(
                lake.store(), topic, segments, segments.find(partition, offset, fromCommit, decision), fallback);
    }

    MemoryPool.Charge largeEntries() {
        return lake.log(topic).charge();
    }

    /** For each partition, the first offset that retention has left. */
    public long[] earliest() throws IOException {
        Decision decision = refresh();
        long[] offsets = new long[decision.nextOffsets().size()];
        for (int partition = 0; partition < offsets.length; partition++) {
            if (decision.nextOffsets().get(partition) > 0) {
                Segment first = segments.find(partition, 0, 1, decision);
                offsets[partition] = lake.store().exists(first.path())
                        ? 0
                        : segments.firstKeptAfter(first).orElse(0);
            }
        }
        return offsets;
    }

    /** For each partition, the first kept offset that was ingested at or after a time, or else its end. */
    public long[] offsetsAt(long timeMicros) throws IOException {
        refresh();
        return attempt(decision -> {
            if (timeMicros > decision.mark().timeMicros()) {
                return searchLog(decision, timeMicros);
            }
            long[] offsets = new long[decision.nextOffsets().size()];
            for (int partition = 0; partition < offsets.length; partition++) {
                offsets[partition] = searchSegments(decision, partition, timeMicros);
            }
            return offsets;
        });
    }

    /** Ingest times never go down within a topic, so one place in its log parts the earlier from the later. */
    private long[] searchLog(Decision decision, long timeMicros) throws IOException {
        Head end = head();
        if (end.mark().timeMicros() < timeMicros) {
            return end.nextOffsets().clone();
        }
        LogScan scan =
                scan(decision, indexedPlace(decision, place -> place.mark().timeMicros() < timeMicros));
        long[] offsets = scan.place().nextOffsets().clone();
        while (scan.isBefore(end) && scan.place().mark().timeMicros() < timeMicros) {
            try (MemoryPool.Charge large = largeEntries()) {
                for (Batch batch : scan.read(end, large)) {
                    long later = firstAt(batch, timeMicros);
                    if (later > batch.firstOffset()) {
                        offsets[batch.partition()] = later;
                    }
                }
            }
        }
        return offsets;
    }

    private long searchSegments(Decision decision, int partition, long timeMicros) throws IOException {
        long low = 0;
        long high = decision.nextOffsets().get(partition);
        long fromCommit = 1;
        while (low < high) {
            SegmentCursor cursor = segmentOf(partition, (low + high) >>> 1, fromCommit, decision);
            Segment segment = cursor.segment();
            try {
                long found = cursor.firstAt(timeMicros, decision);
                if (found == segment.range().firstOffset()) {
                    high = found;
                } else if (found <= segment.range().lastOffset()) {
                    return found;
                } else {
                    low = found;
                    fromCommit = segment.commit();
                }
            } catch (SegmentCursor.RetiredException gone) {
                low = gone.firstKept;
            }
        }
        return low;
    }

    static long firstAt(Batch batch, long timeMicros) {
        for (Frames frames = batch.frames(); frames.next(); ) {
            if (frames.ingestedAtMicros() >= timeMicros) {
                return frames.offset();
            }
        }
        return batch.nextOffset();
    }

    Head indexedPlace(Decision decision, Predicate<Head> test) {
        return offsetIndex.latest(decision, test);
    }

    LogScan scan(Decision decision, Head start) {
        return new LogScan(lake.log(topic), decision, start, offsetIndex);
    }

    /** Repeats a step for as long as its failure may be the work of a later commit. */
    <T> T attempt(Step<T> step) throws IOException {
        Decision known = committed;
        Decision decision = known == null ? refresh() : known;
        for (boolean repeated = false; ; ) {
            try {
                return step.take(decision);
            } catch (IOException e) {
                Decision latest = refresh();
                // A commit is known before it trims, so even under the same one a listing can have gone stale once.
                if (latest.number() == decision.number() && repeated) {
                    throw e;
                }
                repeated = latest.number() == decision.number();
                decision = latest;
            }
        }
    }

    private Decision refresh() throws IOException {
        Decision latest = lake.decisions(topic)
                .lastFinished()
                .orElseThrow(() -> new CorruptLakeException(Layout.privateTopic(topic), "has no decisions"));
        committed = latest;
        return latest;
    }

    /**
     * What is done about a segment that cannot be read.
     *
     * @param raw reads the same messages from raw Parquet
     * @param onDamage must not block
     */
    public record Fallback(BatchReader.FromRaw raw, Consumer<Fault> onDamage) {}

    interface Step<T> {
        T take(Decision committed) throws IOException;
    }
}

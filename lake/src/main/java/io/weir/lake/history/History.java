package io.weir.lake.history;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Batch;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.owner.TopicOwner.Head;
import io.weir.lake.segment.RawMessages;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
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

    private final LogOffsetIndex offsetIndex = new LogOffsetIndex();
    private volatile @Nullable Decision committed;

    /** {@code head} gives the durable end of the log, as {@link TopicOwner#head} does. */
    public History(Lake lake, String topic, Supplier<Head> head, Fallback fallback) {
        this.fallback = fallback;
        this.lake = lake;
        this.topic = topic;
        this.head = head;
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

    /** The segment of a committed offset. Nothing if retention has taken it. */
    Optional<SegmentCursor> segmentOf(int partition, long offset, Decision decision) throws IOException {
        Inventory inventory = lake.inventory(topic).atLeast(decision.commit());
        SegmentRange place = new SegmentRange(partition, offset, offset);
        List<KeptFile> found = inventory.list(group -> group.overlaps(place) && group.liveIn(Layout.SEGMENTS));
        if (found.isEmpty() && offset >= inventory.earliest(partition)) {
            throw new CorruptLakeException(
                    Layout.topic(topic), "has no segment for offset " + offset + " of partition " + partition);
        }
        return found.stream().findAny().map(this::cursor);
    }

    SegmentCursor cursor(KeptFile segment) {
        return new SegmentCursor(lake, topic, segment, fallback);
    }

    /** A partition's live ones, in order, as of this decision or a later one. */
    List<KeptFile> segments(int partition, Decision decision) throws IOException {
        SegmentRange all = new SegmentRange(partition, 0, Long.MAX_VALUE - 1);
        return lake
                .inventory(topic)
                .atLeast(decision.commit())
                .list(group -> group.overlaps(all) && group.liveIn(Layout.SEGMENTS))
                .stream()
                .sorted(Comparator.comparingLong(file -> file.range().firstOffset()))
                .toList();
    }

    long earliest(int partition, Decision decision) throws IOException {
        return lake.inventory(topic).atLeast(decision.commit()).earliest(partition);
    }

    /** As {@link #earliest()} for one partition, without reading. It may be out of date. */
    public long earliestKnown(int partition) {
        return lake.inventory(topic).earliestKnown(partition);
    }

    MemoryPool.Charge largeEntries() {
        return lake.log(topic).charge();
    }

    /** For each partition, the first offset that retention has left. */
    public long[] earliest() throws IOException {
        Decision decision = refresh();
        long[] offsets = decision.nextOffsetsArray();
        for (SegmentRange kept :
                lake.inventory(topic).atLeast(decision.commit()).inSegments()) {
            offsets[kept.partition()] = Math.min(offsets[kept.partition()], kept.firstOffset());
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
                    long later = batch.firstAt(timeMicros);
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
        while (low < high) {
            SegmentCursor cursor =
                    segmentOf(partition, (low + high) >>> 1, decision).orElse(null);
            if (cursor == null) {
                low = earliest(partition, decision);
                continue;
            }
            long found = cursor.firstAt(timeMicros);
            if (found == cursor.range().firstOffset()) {
                high = found;
            } else if (found <= cursor.range().lastOffset()) {
                return found;
            } else {
                low = found;
            }
        }
        return low;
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
            } catch (SegmentCursor.OutdatedException e) {
                decision = refresh();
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
    public record Fallback(RawMessages.FileFormat raw, Consumer<Fault> onDamage) {}

    interface Step<T> {
        T take(Decision committed) throws IOException;
    }
}

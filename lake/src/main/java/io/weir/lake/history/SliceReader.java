package io.weir.lake.history;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.Log;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogReader;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.RawMessages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the messages of slices, from the log or from what a commit has made of it since. For one thread. */
public final class SliceReader {
    private final Lake lake;
    private final String topic;
    private final KeptMessages kept;
    private @Nullable LogReader reader;
    private long epoch;

    public SliceReader(Lake lake, String topic, RawMessages.FileFormat raw) {
        this.lake = lake;
        this.topic = topic;
        this.kept = new KeptMessages(lake.store(), topic, raw);
    }

    /** By partition and then by offset, wherever they were found. */
    public List<Batch> read(LogSlice slice) throws IOException {
        Decision decision = lastFinished();
        for (boolean repeated = false; ; ) {
            try {
                return read(slice, decision);
            } catch (IOException e) {
                reader = null;
                Decision latest = lastFinished();
                if (latest.number() == decision.number() && repeated) {
                    throw e;
                }
                repeated = latest.number() == decision.number();
                decision = latest;
            }
        }
    }

    private Decision lastFinished() throws IOException {
        return lake.decisions(topic)
                .lastFinished()
                .orElseThrow(() -> new CorruptLakeException(Layout.privateTopic(topic), "has no decisions"));
    }

    private List<Batch> read(LogSlice slice, Decision decision) throws IOException {
        List<Batch> batches = new ArrayList<>();
        OffsetSet committed = OffsetSet.before(decision.nextOffsets());
        for (SegmentRange range : committed.within(slice.offsets())) {
            BatchReader messages = kept.open(lake.inventory(topic).atLeast(decision.commit()), range)
                    .orElseThrow(() -> new IOException("the messages of " + range.describe() + " of topic " + topic
                            + " were retired before the query had read them"));
            for (Batch batch = messages.next(); batch != null; batch = messages.next()) {
                batches.add(batch);
            }
        }
        OffsetSet missing = OffsetSet.of(slice.offsets()).removeAll(committed.runs());
        if (missing.size() > 0) {
            readLog(slice, decision, missing, batches);
        }
        if (missing.size() > 0) {
            throw new IOException("the log of topic " + topic + " no longer has " + OffsetSet.describe(missing.runs()));
        }
        batches.sort(Comparator.comparingInt(Batch::partition).thenComparingLong(Batch::firstOffset));
        return batches;
    }

    private void readLog(LogSlice slice, Decision decision, OffsetSet missing, List<Batch> found) throws IOException {
        Log log = lake.log(topic);
        long first = Math.max(slice.firstEntry(), decision.mark().entries());
        // To find an entry in a folder, a new reader goes through the chunk from its start.
        LogReader from = reader != null && epoch == decision.epoch() && reader.next() == first
                ? reader
                : log.reader(decision.logs(), first);
        reader = from;
        epoch = decision.epoch();
        while (from.next() < slice.endEntry()) {
            try (MemoryPool.Charge large = log.charge()) {
                for (LogEntry entry : from.read(slice.endEntry(), large)) {
                    entry.batches().forEach(batch -> take(batch, missing, found));
                }
            }
        }
    }

    private static void take(Batch batch, OffsetSet missing, List<Batch> found) {
        SegmentRange whole = new SegmentRange(batch.partition(), batch.firstOffset(), batch.nextOffset() - 1);
        for (SegmentRange range : missing.within(List.of(whole))) {
            found.add(batch.from(range.firstOffset()).before(range.lastOffset() + 1));
            missing.remove(range);
        }
    }
}

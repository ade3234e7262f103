package io.weir.lake.salvage;

import io.weir.lake.log.EntryFormat;
import io.weir.lake.log.LogAppender;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.Blank;
import io.weir.lake.message.Frames;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A new log with no gaps, made of the messages that it is given and a blank for each offset between them. */
final class SalvagedLog implements Closeable {
    private static final int ENTRY_BYTES = 2 << 20;

    private final @Nullable LogAppender appender;
    private final long[] nextOffsets;
    private final OffsetSet blanks = new OffsetSet();
    private final List<Batch> batches = new ArrayList<>();
    private final ByteArrayOutputStream receipts = new ByteArrayOutputStream();
    private LogMark head;
    private long timeMicros;
    private long pendingBytes;

    /** With no appender it only counts. */
    SalvagedLog(@Nullable LogAppender appender, LogMark start, long[] nextOffsets) {
        this.appender = appender;
        this.head = start;
        this.timeMicros = start.timeMicros();
        this.nextOffsets = nextOffsets;
    }

    long nextOffset(int partition) {
        return nextOffsets[partition];
    }

    long messages() {
        return Arrays.stream(nextOffsets).sum();
    }

    List<SegmentRange> blanks() {
        return blanks.runs();
    }

    long timeMicros() {
        return timeMicros;
    }

    void addReceipts(byte[] encoded) {
        receipts.writeBytes(encoded);
        pendingBytes += encoded.length;
    }

    /** Leaves out the messages that it has already. */
    void add(Batch batch) throws IOException {
        Batch rest = batch.from(nextOffsets[batch.partition()]);
        for (Frames frames = rest.frames(); frames.next(); ) {
            fill(rest.partition(), rest.firstOffset(), frames.ingestedAtMicros());
            timeMicros = Math.max(timeMicros, frames.ingestedAtMicros());
        }
        if (rest.count() > 0) {
            append(rest);
        }
    }

    /** Makes blanks up to an offset. */
    void fill(int partition, long nextOffset, long blankTimeMicros) throws IOException {
        if (nextOffsets[partition] < nextOffset) {
            blanks.add(new SegmentRange(partition, nextOffsets[partition], nextOffset - 1));
            timeMicros = Math.max(timeMicros, blankTimeMicros);
        }
        while (nextOffsets[partition] < nextOffset) {
            append(Blank.batch(partition, nextOffsets[partition], nextOffset, blankTimeMicros));
        }
    }

    private void append(Batch batch) throws IOException {
        batches.add(batch);
        nextOffsets[batch.partition()] = batch.nextOffset();
        pendingBytes += batch.length();
        if (pendingBytes >= ENTRY_BYTES) {
            flush();
        }
    }

    /** Returns the end of the log. */
    LogMark flush() throws IOException {
        if (pendingBytes > 0) {
            EntryFormat.Encoded entry =
                    EntryFormat.encode(head.entries(), timeMicros, receipts.toByteArray(), batches, messages(), 0);
            if (appender != null) {
                appender.write(head.entries(), entry.bytes());
            }
            head = head.after(entry.entry());
            batches.clear();
            receipts.reset();
            pendingBytes = 0;
        }
        return head;
    }

    @Override
    public void close() throws IOException {
        if (appender != null) {
            appender.close();
        }
    }
}

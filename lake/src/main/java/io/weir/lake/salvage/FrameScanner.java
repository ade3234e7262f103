package io.weir.lake.salvage;

import io.weir.lake.log.EntryFormat;
import io.weir.lake.log.LogGap;
import io.weir.lake.message.Frames;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.message.ReservedHeaders;
import io.weir.lake.resend.Receipt;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds what is still sound in the bytes of damaged log entries, and accounts for the rest. */
final class FrameScanner {
    /** Text has no such run of zeros, so this spares most places a checksum. */
    private static final long MAX_OFFSET = 1L << 48;

    private final byte[] bytes;
    private final long firstEntry;
    private final int partitions;
    private final Findings findings;
    private int unexplained;
    private int lastPartition = -1;

    FrameScanner(LogGap gap, int partitions, Findings findings) {
        this.bytes = gap.remains();
        this.firstEntry = gap.entry();
        this.partitions = partitions;
        this.findings = findings;
    }

    void scan(int from) throws IOException {
        for (int at = from; at < bytes.length; ) {
            int taken = entryHeader(at);
            taken = taken > 0 ? taken : batch(at);
            taken = taken > 0 ? taken : frameWithoutBatch(at);
            unexplained += taken > 0 ? 0 : 1;
            at += Math.max(1, taken);
        }
        explained();
    }

    /** Ends a run of bytes that could have been anything. */
    private void explained() {
        if (unexplained >= Frames.OVERHEAD) {
            findings.unknown(unexplained / Frames.OVERHEAD);
            lastPartition = -1;
        }
        unexplained = 0;
    }

    private int entryHeader(int at) {
        if (!EntryFormat.isHeader(bytes, at, firstEntry)) {
            return 0;
        }
        explained();
        int start = at + EntryFormat.HEADER_BYTES;
        int length = LittleEndian.readInt(bytes, at + EntryFormat.RECEIPTS_SIZE);
        try {
            Objects.checkFromIndexSize(start, length, bytes.length);
            findings.receipts(Receipt.decodeAll(Arrays.copyOfRange(bytes, start, start + length)));
            return EntryFormat.HEADER_BYTES + length;
        } catch (IndexOutOfBoundsException | BufferUnderflowException damaged) {
            findings.unknown(0);
            return EntryFormat.HEADER_BYTES;
        }
    }

    private int batch(int at) throws IOException {
        int start = at + EntryFormat.BATCH_HEADER_BYTES;
        int partition = start <= bytes.length ? LittleEndian.readInt(bytes, at) : -1;
        if (partition < 0 || partition >= partitions) {
            return 0;
        }
        ByteBuffer header = LittleEndian.wrap(bytes).position(at + Integer.BYTES);
        long first = header.getLong();
        int count = header.getInt();
        int length = header.getInt();
        if (count <= 0 || length / Frames.OVERHEAD < count || !isCredible(at, partition, first)) {
            return 0;
        }
        // A file that was cut may end inside a batch. Chance makes such a header far more often than a sound frame.
        boolean fits = length <= bytes.length - start;
        if (!(fits && first == findings.nextOffset(partition)) && frameAt(start, first, first + 1) == null) {
            return 0;
        }
        explained();
        int end = fits ? start + length : bytes.length;
        long wanted = first;
        for (int position = start; position < end; ) {
            Frames frame = frameAt(position, wanted, first + count);
            if (frame == null) {
                position++;
            } else {
                findings.message(partition, frame);
                wanted = frame.offset() + 1;
                position = frame.frameEnd();
            }
        }
        findings.given(partition, first + count);
        return end - at;
    }

    /** No checksum of its own covers a header's partition, and a run of zeros that reaches it looks like partition 0. */
    private boolean isCredible(int header, int partition, long first) {
        Frames frame = frameAt(header + EntryFormat.BATCH_HEADER_BYTES, first, first + 1);
        if (frame != null && isPlacedByKey(frame)) {
            return partitionOf(frame) == partition;
        }
        boolean endsZeros = partition == 0
                && header >= Long.BYTES
                && LittleEndian.wrap(bytes).getLong(header - Long.BYTES) == 0;
        return first >= findings.passed(partition) && !endsZeros;
    }

    private int frameWithoutBatch(int at) throws IOException {
        Frames frame = frameAt(at, 0, MAX_OFFSET);
        int partition = frame == null ? -1 : partitionOf(frame);
        if (frame == null || partition < 0) {
            return 0;
        }
        explained();
        findings.message(partition, frame);
        lastPartition = partition;
        return frame.frameEnd() - at;
    }

    /** A frame does not say. Returns -1 if there is any doubt. */
    private int partitionOf(Frames frame) {
        if (isPlacedByKey(frame)) {
            MessageSlices message = new MessageSlices();
            message.setKey(bytes, frame.keyStart(), frame.keyLength());
            return message.partitionOfKey(partitions);
        }
        if (unexplained == 0 && lastPartition >= 0 && findings.nextOffset(lastPartition) == frame.offset()) {
            return lastPartition;
        }
        long reach = findings.unplaced() + unexplained / Frames.OVERHEAD;
        int[] candidates = IntStream.range(0, partitions)
                .filter(partition -> frame.offset() >= findings.nextOffset(partition)
                        && frame.offset() - findings.nextOffset(partition) <= reach)
                .toArray();
        return candidates.length == 1 ? candidates[0] : -1;
    }

    /** A Kafka producer, whose every record has a time, may have chosen any partition. */
    private static boolean isPlacedByKey(Frames frame) {
        return frame.keyLength() >= 0 && frame.producedAtMillis() == ReservedHeaders.ABSENT;
    }

    /** The sound frame that starts here, if its offset is in the range. */
    private @Nullable Frames frameAt(int at, long from, long to) {
        if (bytes.length - at < Frames.OVERHEAD) {
            return null;
        }
        long offset = Frames.offsetAt(bytes, at);
        Frames frame = new Frames(bytes, at, bytes.length - at);
        return offset >= from && offset < to && frame.nextIntact() ? frame : null;
    }

    /** Hears what the bytes held, in order. */
    interface Findings {
        long nextOffset(int partition);

        /** The offset after those that the log has shown so far. */
        long passed(int partition);

        /** How many messages may have been given offsets that are not accounted for. */
        long unplaced();

        void receipts(List<Receipt> receipts);

        void message(int partition, Frames frame) throws IOException;

        /** The offsets before this one were given, if a batch's header is to be believed. */
        void given(int partition, long nextOffset);

        /** Bytes that may have held receipts, and up to so many messages of any partition. */
        void unknown(long messages);
    }
}

package io.weir.lake.segment;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.message.Crc32c;
import io.weir.lake.message.Frames;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.message.ReservedHeaders;
import io.weir.lake.store.RangeReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * The highest timestamp in each block of a segment, as a skippable frame between the blocks and their index. Producers'
 * times come in any order, so the index of ingest times cannot find one. docs/formats.md gives its bytes.
 */
final class TimestampIndex {
    /** For a block in which no message has a producer's time. A segment with only such blocks has no frame. */
    static final long INGEST_ONLY = Long.MIN_VALUE;

    private static final int SKIPPABLE_FRAME = 0x184D2A51;
    private static final int FORMAT = 1;
    private static final int HEADER_BYTES = 12;

    private TimestampIndex() {}

    static long ofBlock(Frames messages) {
        long latest = INGEST_ONLY;
        long ingestedMicros = 0;
        while (messages.next()) {
            long produced = messages.producedAtMillis();
            latest = Math.max(latest, produced);
            ingestedMicros = produced == ReservedHeaders.ABSENT ? messages.ingestedAtMicros() : ingestedMicros;
        }
        return latest == INGEST_ONLY ? latest : Math.max(latest, ingestedMicros / 1000);
    }

    static byte[] encode(List<Long> latest) {
        if (latest.stream().allMatch(millis -> millis == INGEST_ONLY)) {
            return new byte[0];
        }
        ByteBuffer out = LittleEndian.wrap(new byte[sizeFor(latest.size())]);
        out.putInt(SKIPPABLE_FRAME).putInt(out.capacity() - 2 * Integer.BYTES).putInt(FORMAT);
        latest.forEach(out::putLong);
        return out.putInt(Crc32c.of(out.array(), 0, out.position())).array();
    }

    static long[] read(RangeReader store, String path, long fileBytes, SegmentIndex index) throws IOException {
        long[] latest = new long[index.blocks().size()];
        SegmentIndex.Block last = index.blocks().get(latest.length - 1);
        long start = last.position() + last.compressedBytes();
        if (start + index.frameBytes() == fileBytes) {
            Arrays.fill(latest, INGEST_ONLY);
            return latest;
        }
        byte[] frame = store.read(path, start, sizeFor(latest.length));
        int checked = frame.length - Integer.BYTES;
        if (LittleEndian.readInt(frame, checked) != Crc32c.of(frame, 0, checked)) {
            throw new CorruptLakeException(path, "has a damaged index of timestamps");
        }
        CorruptLakeException.checkFormat(path, LittleEndian.readInt(frame, HEADER_BYTES - Integer.BYTES), FORMAT);
        Arrays.setAll(latest, block -> LittleEndian.readLong(frame, HEADER_BYTES + block * Long.BYTES));
        return latest;
    }

    private static int sizeFor(int blocks) {
        return HEADER_BYTES + blocks * Long.BYTES + Integer.BYTES;
    }
}

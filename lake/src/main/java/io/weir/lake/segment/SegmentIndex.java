package io.weir.lake.segment;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.message.Crc32c;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.store.RangeReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The end of a segment: a zstd skippable frame that says where each block is. docs/formats.md gives its bytes.
 *
 * @param blocks in order; at least one
 */
public record SegmentIndex(int partition, long lastOffset, List<Block> blocks) {
    static final int TRAILER_BYTES = 28;

    private static final int SKIPPABLE_FRAME = 0x184D2A50;
    private static final int MAGIC = 0x52494557; // "WEIR"
    private static final int FORMAT = 1;
    private static final int FRAME_HEADER_BYTES = 8;
    private static final int BLOCK_BYTES = 32;
    private static final int UNCHECKED_BYTES = 12;

    /** One zstd frame of whole messages. */
    public record Block(long position, int compressedBytes, int bytes, long firstOffset, long firstTimeMicros) {}

    int frameBytes() {
        return FRAME_HEADER_BYTES + blocks.size() * BLOCK_BYTES + TRAILER_BYTES;
    }

    byte[] encode() {
        int size = frameBytes() - FRAME_HEADER_BYTES;
        ByteBuffer out = LittleEndian.wrap(new byte[FRAME_HEADER_BYTES + size]);
        out.putInt(SKIPPABLE_FRAME).putInt(size);
        for (Block block : blocks) {
            out.putLong(block.position()).putInt(block.compressedBytes()).putInt(block.bytes());
            out.putLong(block.firstOffset()).putLong(block.firstTimeMicros());
        }
        out.putLong(lastOffset).putInt(partition).putInt(blocks.size());
        out.putInt(checksum(out.array(), FRAME_HEADER_BYTES, size))
                .putInt(FORMAT)
                .putInt(MAGIC);
        return out.array();
    }

    static SegmentIndex read(RangeReader store, String path, long fileBytes) throws IOException {
        byte[] trailer = fileBytes < TRAILER_BYTES
                ? new byte[TRAILER_BYTES]
                : store.read(path, fileBytes - TRAILER_BYTES, TRAILER_BYTES);
        ByteBuffer end = LittleEndian.wrap(trailer);
        long lastOffset = end.getLong();
        int partition = end.getInt();
        int count = end.getInt();
        int crc = end.getInt();
        int format = end.getInt();
        if (end.getInt() != MAGIC) {
            throw new CorruptLakeException(path, "is not a Weir segment, or its end is cut off");
        }
        CorruptLakeException.checkFormat(path, format, FORMAT);
        long size = (long) count * BLOCK_BYTES + TRAILER_BYTES;
        boolean fits = count > 0 && size <= Math.min(fileBytes, Integer.MAX_VALUE);
        byte[] index = fits ? store.read(path, fileBytes - size, (int) size) : trailer;
        if (!fits || checksum(index, 0, index.length) != crc) {
            throw new CorruptLakeException(path, "has a damaged index");
        }
        ByteBuffer in = LittleEndian.wrap(index);
        List<Block> blocks = new ArrayList<>(count);
        while (blocks.size() < count) {
            blocks.add(new Block(in.getLong(), in.getInt(), in.getInt(), in.getLong(), in.getLong()));
        }
        return new SegmentIndex(partition, lastOffset, blocks);
    }

    private static int checksum(byte[] bytes, int start, int size) {
        return Crc32c.of(bytes, start, size - UNCHECKED_BYTES);
    }
}

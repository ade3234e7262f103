package io.weir.lake.segment;

import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.LongSupplier;

/** Compresses the blocks of one task's segments, and bounds what they hold uncompressed between them. */
public final class BlockCompressor {

    private static final int SMALLEST_BLOCK_BYTES = 64 << 10;

    private final LongSupplier maxBufferedBytes;
    private final Compression compression = new Compression();
    private final Set<SegmentWriter> buffering = new LinkedHashSet<>();
    private long bufferedBytes;
    private int open;

    public BlockCompressor(LongSupplier maxBufferedBytes) {
        this.maxBufferedBytes = maxBufferedBytes;
    }

    public int openSegments() {
        return open;
    }

    void opened() {
        open++;
    }

    void closed() {
        open--;
    }

    /** Whether a batch is so near to what its writer could gather that it is better spared the copy. */
    boolean isBlockOfItsOwn(int bytes) {
        long room = Math.min(SegmentWriter.BLOCK_BYTES, maxBufferedBytes.getAsLong() / open);
        return bytes >= Math.max(SMALLEST_BLOCK_BYTES, room / 4);
    }

    /** Writes the bytes as one zstd frame, and returns its size. */
    int compress(byte[] bytes, int start, int length, OutputStream out) throws IOException {
        int size = compression.compress(bytes, start, length);
        out.write(compression.takeOutput(), 0, size);
        return size;
    }

    /** Counts buffer space that a writer took. Past the bound, the writers that have waited longest give theirs up. */
    void grew(SegmentWriter writer, int bytes) {
        buffering.add(writer);
        bufferedBytes += bytes;
        while (bufferedBytes > maxBufferedBytes.getAsLong()) {
            buffering.iterator().next().releaseBuffer();
        }
    }

    void released(SegmentWriter writer, int bytes) {
        buffering.remove(writer);
        bufferedBytes -= bytes;
    }
}

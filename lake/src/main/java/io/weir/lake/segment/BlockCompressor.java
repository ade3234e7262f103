package io.weir.lake.segment;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashSet;
import java.util.Set;

/** The zstd context that one task's segments share, and the bound on what they hold uncompressed between them. */
public final class BlockCompressor implements AutoCloseable {
    private static final int LEVEL = 1;
    private static final long MAX_BUFFERED_BYTES = 32 << 20;

    private final ZstdCompressCtx context =
            new ZstdCompressCtx().setLevel(LEVEL).setContentSize(true);
    private final Set<SegmentWriter> buffering = new LinkedHashSet<>();
    private long bufferedBytes;
    private byte[] compressed = new byte[0];

    /** Writes the bytes as one zstd frame, and returns its size. */
    int compress(byte[] bytes, int length, OutputStream out) throws IOException {
        int bound = Math.toIntExact(Zstd.compressBound(length));
        if (compressed.length < bound) {
            compressed = new byte[bound];
        }
        int size = context.compressByteArray(compressed, 0, bound, bytes, 0, length);
        out.write(compressed, 0, size);
        return size;
    }

    /** Counts buffer space that a writer took. Past the bound, the writers that have waited longest give theirs up. */
    void grew(SegmentWriter writer, int bytes) throws IOException {
        buffering.add(writer);
        bufferedBytes += bytes;
        while (bufferedBytes > MAX_BUFFERED_BYTES) {
            buffering.iterator().next().releaseBuffer();
        }
    }

    void released(SegmentWriter writer, int bytes) {
        buffering.remove(writer);
        bufferedBytes -= bytes;
    }

    @Override
    public void close() {
        context.close();
    }
}

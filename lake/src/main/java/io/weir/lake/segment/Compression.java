package io.weir.lake.segment;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;

/** Makes the zstd frames of segments and of Parquet pages, for one thread. */
public final class Compression {
    private static final int LEVEL = 1;

    /** A quarter of level 1's table, which then stays in the processor's first cache: faster, and about as small. */
    private static final int HASH_LOG = 12;

    private static final int MIN_MATCH = 6;

    private byte[] output = new byte[0];

    /** Compresses into {@link #output}, and returns the size of the frame. */
    public int compress(byte[] bytes, int start, int length) {
        int bound = Math.toIntExact(Zstd.compressBound(length));
        if (output.length < bound) {
            output = new byte[bound];
        }
        try (ZstdCompressCtx context = new ZstdCompressCtx()) {
            context.setLevel(LEVEL).setHashLog(HASH_LOG).setMinMatch(MIN_MATCH).setContentSize(true);
            return context.compressByteArray(output, 0, bound, bytes, start, length);
        }
    }

    /** Begins with the last frame, until the next is made. */
    public byte[] output() {
        return output;
    }
}

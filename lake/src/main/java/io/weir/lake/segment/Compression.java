package io.weir.lake.segment;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;

/** Makes the zstd frames of segments and of Parquet pages, for one thread. */
public final class Compression {
    /** The negative levels save 15% of the time, but take 35% more bytes. */
    private static final int LEVEL = 1;

    /** A quarter of level 1's table, which then stays in the processor's first cache: faster, and about as small. */
    private static final int HASH_LOG = 12;

    private static final int MIN_MATCH = 6;

    private static final int KEPT_BYTES = 2 << 20;
    private static final Cleaner CLEANER = Cleaner.create();

    private final ZstdCompressCtx context = new ZstdCompressCtx()
            .setLevel(LEVEL)
            .setHashLog(HASH_LOG)
            .setMinMatch(MIN_MATCH)
            .setContentSize(true);
    private byte[] output = new byte[0];

    public Compression() {
        CLEANER.register(this, context::close);
    }

    /** Compresses into {@link #takeOutput}, and returns the size of the frame. */
    public int compress(byte[] bytes, int start, int length) {
        int bound = Math.toIntExact(Zstd.compressBound(length));
        if (output.length < bound) {
            output = new byte[bound];
        }
        try {
            return context.compressByteArray(output, 0, bound, bytes, start, length);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Begins with the last frame, until the next is made. An array that a large message needed is not kept. */
    public byte[] takeOutput() {
        byte[] taken = output;
        output = taken.length > KEPT_BYTES ? new byte[0] : taken;
        return taken;
    }
}

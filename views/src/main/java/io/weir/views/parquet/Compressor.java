package io.weir.views.parquet;

import com.github.luben.zstd.Zstd;
import java.util.Arrays;

/** Compresses one page after another for one thread. */
final class Compressor {
    /** The size at which pages are cut, before compression. */
    static final int PAGE_BYTES = 1 << 20;

    private static final int LEVEL = 1;

    private final Buffer scratch = new Buffer();

    byte[] compress(Buffer page) {
        scratch.reserve(Math.toIntExact(Zstd.compressBound(page.size())));
        byte[] target = scratch.bytes();
        long size = Zstd.compressByteArray(target, 0, target.length, page.bytes(), 0, page.size(), LEVEL);
        return Arrays.copyOf(target, (int) size);
    }
}

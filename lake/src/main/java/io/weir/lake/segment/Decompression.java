package io.weir.lake.segment;

import com.github.luben.zstd.ZstdDecompressCtx;
import java.lang.ref.Cleaner;

/** Opens zstd frames with a context for each thread, since making one costs more than opening a small frame. */
public final class Decompression {
    private static final Cleaner CLEANER = Cleaner.create();
    private static final ThreadLocal<Decompression> OF_THREAD = ThreadLocal.withInitial(Decompression::new);

    private final ZstdDecompressCtx context = new ZstdDecompressCtx();

    private Decompression() {
        CLEANER.register(this, context::close);
    }

    /** @param size what the frame holds */
    public static byte[] open(byte[] bytes, int start, int length, int size) {
        byte[] content = new byte[size];
        OF_THREAD.get().context.decompressByteArray(content, 0, size, bytes, start, length);
        return content;
    }
}

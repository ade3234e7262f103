package io.weir.api.input;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdIOException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.IOException;
import java.io.InputStream;

/** Reads zstd frames, and tells damage from a failure of the source. */
final class ZstdStream extends ChunkStream {
    /** 128 MiB, the most that the zstd program accepts without being asked. */
    private static final int MAX_WINDOW_LOG = 27;

    ZstdStream(InputStream source) throws IOException {
        super(new ZstdInputStreamNoFinalizer(source).setLongMax(MAX_WINDOW_LOG));
    }

    @Override
    public int read(byte[] target, int start, int length) throws IOException {
        try {
            return source.read(target, start, length);
        } catch (ZstdIOException e) {
            throw e.getErrorCode() == Zstd.errSrcSizeWrong()
                            || String.valueOf(e.getMessage()).contains("Truncated")
                    ? DamagedArchiveException.cutOff("zstd")
                    : DamagedArchiveException.unreadable("zstd", e.getMessage());
        }
    }
}

package io.weir.api.input;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.input.TaggedInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives what Commons Compress unpacked before it met damage, and tells damage from a failure of the source. The JDK's
 * reader will not do: it ends without a word if a later member is late or has a damaged header.
 */
final class GzipDamageFilter extends ChunkStream {
    /** The library returns only at a member's end, or once it has all the bytes that it was asked for. */
    private static final int BLOCK_BYTES = 16 << 10;

    private final TaggedInputStream compressed;
    private @Nullable GzipCompressorInputStream member;
    private @Nullable IOException failure;

    GzipDamageFilter(InputStream source) {
        super(source);
        compressed = new TaggedInputStream(new BufferedInputStream(source));
    }

    @Override
    public int read(byte[] target, int start, int length) throws IOException {
        while (failure == null) {
            long before = unpacked();
            try {
                if (member == null && !skipToMember()) {
                    return -1;
                }
                member = member == null ? new GzipCompressorInputStream(compressed) : member;
                int count = member.read(target, start, Math.min(length, BLOCK_BYTES));
                if (count >= 0) {
                    return count;
                }
                member = null;
            } catch (IOException e) {
                failure = classify(e);
                if (unpacked() > before) {
                    return (int) (unpacked() - before);
                }
            }
        }
        throw failure;
    }

    private long unpacked() {
        return member == null ? 0 : member.getBytesRead();
    }

    /** Passes the zeros with which tape-style tools pad an archive, and which the library takes for damage. */
    private boolean skipToMember() throws IOException {
        int next;
        do {
            compressed.mark(1);
            next = compressed.read();
        } while (next == 0);
        compressed.reset();
        return next > 0;
    }

    private IOException classify(IOException e) {
        if (compressed.isCauseOf(e) && e.getCause() instanceof IOException ofSource) {
            return ofSource;
        }
        return e instanceof EOFException
                ? DamagedArchiveException.cutOff("gzip")
                : DamagedArchiveException.unreadable("gzip", e.getMessage());
    }

    @Override
    public void close() throws IOException {
        (member == null ? source : member).close();
    }
}

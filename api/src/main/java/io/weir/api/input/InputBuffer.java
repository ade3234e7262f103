package io.weir.api.input;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** The part of the decoded input that is in memory, addressed by position from the start of the input. */
final class InputBuffer implements Closeable {
    static final int END = -1;

    /** How far past a message the reader may look, to see what follows it. */
    static final int LOOK_AHEAD_BYTES = 64 << 10;

    private final InputStream raw;
    private final long maxTotalBytes;
    private final boolean json;
    private @Nullable InputStream decoded;
    private byte[] bytes = new byte[64 << 10];
    private long first;
    private int size;
    private long kept;
    private boolean ended;
    private @Nullable String damage;

    InputBuffer(InputStream raw, long maxTotalBytes, boolean json) {
        this.raw = raw;
        this.maxTotalBytes = maxTotalBytes;
        this.json = json;
    }

    /** The byte at a position that was not released, or {@link #END}. Waits for it, and may replace the array. */
    int at(long position) throws IOException {
        while (position >= first + size) {
            if (!fill()) {
                return END;
            }
        }
        return bytes[index(position)] & 0xff;
    }

    /** Lets go of everything before the position. */
    void release(long position) {
        kept = position;
    }

    byte[] bytes() {
        return bytes;
    }

    int index(long position) {
        return (int) (position - first);
    }

    /** The position after the last byte that has been read. */
    long end() {
        return first + size;
    }

    /** Whether a damaged archive ended the input early. */
    boolean damaged() {
        return damage != null;
    }

    /** Why the input ended early. It is given once. */
    @Nullable
    String takeDamage() {
        String reason = damage;
        damage = null;
        return reason;
    }

    private boolean fill() throws IOException {
        if (ended) {
            return false;
        }
        if (size == bytes.length) {
            makeRoom();
        }
        try {
            if (decoded == null) {
                decoded = InputDecoder.open(raw, maxTotalBytes, json);
            }
            int count = decoded.read(bytes, size, bytes.length - size);
            ended = count < 0;
            size += Math.max(0, count);
        } catch (DamagedArchiveException e) {
            damage = e.getMessage();
            ended = true;
        }
        return !ended;
    }

    private void makeRoom() {
        int from = Math.min(size, index(kept));
        size -= from;
        first += from;
        byte[] target = size > bytes.length / 2 ? new byte[Math.multiplyExact(size, 2)] : bytes;
        System.arraycopy(bytes, from, target, 0, size);
        bytes = target;
    }

    @Override
    public void close() throws IOException {
        (decoded == null ? raw : decoded).close();
    }
}

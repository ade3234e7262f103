package io.weir.lake.store;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** A range of a stored object, read a megabyte at a time. It needs no closing. */
public final class RangeStream extends InputStream {
    private static final int WINDOW_BYTES = 1 << 20;

    private final Store store;
    private final String path;
    private final long end;
    private long position;
    private ByteBuffer window = ByteBuffer.allocate(0);

    private RangeStream(Store store, String path, long position, long length) {
        this.store = store;
        this.path = path;
        this.position = position;
        this.end = position + length;
    }

    public static DataInputStream open(Store store, String path, long position, long length) {
        return new DataInputStream(new RangeStream(store, path, position, length));
    }

    @Override
    public int read() throws IOException {
        return fill() ? window.get() & 0xff : -1;
    }

    @Override
    public int read(byte[] target, int start, int length) throws IOException {
        if (length > 0 && !fill()) {
            return -1;
        }
        int count = Math.min(length, window.remaining());
        window.get(target, start, count);
        return count;
    }

    private boolean fill() throws IOException {
        if (!window.hasRemaining() && position < end) {
            window = ByteBuffer.wrap(store.read(path, position, (int) Math.min(WINDOW_BYTES, end - position)));
            position += window.remaining();
        }
        return window.hasRemaining();
    }
}

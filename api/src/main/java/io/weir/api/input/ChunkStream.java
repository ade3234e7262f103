package io.weir.api.input;

import java.io.IOException;
import java.io.InputStream;

/** A stream over another that implements only the read into an array. */
abstract class ChunkStream extends InputStream {
    final InputStream source;

    ChunkStream(InputStream source) {
        this.source = source;
    }

    @Override
    public final int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public abstract int read(byte[] target, int start, int length) throws IOException;

    @Override
    public void close() throws IOException {
        source.close();
    }
}

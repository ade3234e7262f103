package io.weir.lake.store;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/** Reads and writes files of this machine. */
public final class LocalFiles {
    /** The JDK copies each read or write through a native buffer of the same size, and keeps that per thread. */
    static final int TRANSFER_BYTES = 256 << 10;

    private LocalFiles() {}

    /** A file with no name, so that a killed process leaves nothing on its disk. */
    public static FileChannel temporary() throws IOException {
        return FileChannel.open(
                Files.createTempFile("weir-", ".part"),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
    }

    /** The bytes that are free for {@link #temporary} files. */
    public static long temporarySpace() {
        return new File(System.getProperty("java.io.tmpdir")).getUsableSpace();
    }

    public static void append(FileChannel file, ByteBuffer bytes) throws IOException {
        for (int at = bytes.position(); at < bytes.limit(); ) {
            at += file.write(bytes.slice(at, Math.min(TRANSFER_BYTES, bytes.limit() - at)));
        }
    }

    /** Reads from the start. Closing the stream leaves the file open, for another. */
    public static InputStream read(FileChannel file) {
        return new InputStream() {
            private long position;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                int count = file.read(ByteBuffer.wrap(bytes, offset, Math.min(TRANSFER_BYTES, length)), position);
                position += Math.max(0, count);
                return count;
            }
        };
    }
}

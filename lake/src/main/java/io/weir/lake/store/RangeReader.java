package io.weir.lake.store;

import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;

/** Reads parts of files. */
public interface RangeReader {
    /**
     * Exactly {@code length} bytes from {@code position}.
     *
     * @throws NoSuchFileException if there is no such file
     */
    byte[] read(String path, long position, int length) throws IOException;

    /** Of one file that is in memory, whatever path is asked for. */
    static RangeReader of(byte[] file) {
        return (path, position, length) -> {
            if (position < 0 || position + length > file.length) {
                throw new EOFException(path + ": ends before byte " + (position + length));
            }
            return Arrays.copyOfRange(file, (int) position, (int) position + length);
        };
    }
}

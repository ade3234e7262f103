package io.weir.lake.message;

import java.util.zip.CRC32C;

/** The checksum of every binary format of the lake. */
public final class Crc32c {
    private Crc32c() {}

    public static int of(byte[] bytes, int start, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, start, length);
        return (int) crc.getValue();
    }
}

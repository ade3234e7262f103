package io.weir.lake.message;

import java.util.zip.CRC32C;

/** The checksum of every binary format of the lake. */
public final class Crc32c {
    private static final int POLYNOMIAL = 0x82F63B78;

    private Crc32c() {}

    public static int of(byte[] bytes, int start, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, start, length);
        return (int) crc.getValue();
    }

    /**
     * Which one flipped bit, counted from the lowest of the first byte, would turn the checksum of so many bytes into the
     * other; -1 if none would. A CRC is linear, so the difference depends only on the bit's distance from the end.
     */
    public static long flippedBit(int found, int expected, int length) {
        int difference = 1;
        for (long bit = (long) Byte.SIZE * length - 1; bit >= 0; bit--) {
            difference = (difference >>> 1) ^ (-(difference & 1) & POLYNOMIAL);
            if (difference == (found ^ expected)) {
                return bit;
            }
        }
        return -1;
    }
}

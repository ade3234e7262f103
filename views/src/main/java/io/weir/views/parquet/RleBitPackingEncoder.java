package io.weir.views.parquet;

/**
 * Parquet's hybrid of runs and bit-packing, for levels and dictionary ids. It takes whole arrays, where the library's
 * encoder takes a value at a time and costs several times as much.
 */
final class RleBitPackingEncoder {
    private static final int GROUP = 8;
    private static final int SHORTEST_RUN = 2 * GROUP;

    /** As many as fit under a header of one byte, which is what parquet-java writes and so what all readers take. */
    private static final int MOST_PACKED = 63 * GROUP;

    private RleBitPackingEncoder() {}

    /** The bits that values from 0 to {@code max} take. */
    static int width(int max) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(max);
    }

    static void write(int[] values, int from, int to, int width, GrowableBuffer out) {
        int unwritten = from;
        for (int at = from; to - at >= SHORTEST_RUN; ) {
            int value = values[at];
            int end = at + 1;
            if (values[at + SHORTEST_RUN - 1] == value && values[at + GROUP] == value) {
                while (end < to && values[end] == value) {
                    end++;
                }
            }
            if (end - at >= SHORTEST_RUN) {
                pack(values, unwritten, at, width, out);
                writeRun(value, end - at, width, out);
                at = end;
                unwritten = end;
            } else {
                at += GROUP;
            }
        }
        pack(values, unwritten, to, width, out);
    }

    static void writeRun(int value, int count, int width, GrowableBuffer out) {
        long header = (long) count << 1;
        for (; header > Byte.MAX_VALUE; header >>>= 7) {
            out.write((int) header | 0x80);
        }
        out.write((int) header);
        for (int bit = 0; bit < width; bit += Byte.SIZE) {
            out.write(value >>> bit);
        }
    }

    /** A last group that is not whole is filled with zeros, so only the last values of a page may end in one. */
    private static void pack(int[] values, int from, int to, int width, GrowableBuffer out) {
        for (int start = from; start < to; start += MOST_PACKED) {
            int end = Math.min(to, start + MOST_PACKED);
            int groups = (end - start + GROUP - 1) / GROUP;
            out.write(groups << 1 | 1);
            int endOfGroups = out.size() + groups * width;
            long bits = 0;
            int held = 0;
            for (int at = start; at < end; at++) {
                bits |= (long) values[at] << held;
                held += width;
                if (held >= Integer.SIZE) {
                    out.writeInt((int) bits);
                    bits >>>= Integer.SIZE;
                    held -= Integer.SIZE;
                }
            }
            for (; out.size() < endOfGroups; bits >>>= Byte.SIZE) {
                out.write((int) bits);
            }
        }
    }
}

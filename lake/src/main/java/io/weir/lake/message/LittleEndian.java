package io.weir.lake.message;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Numbers in byte arrays, in the byte order of every binary format of the lake. */
public final class LittleEndian {
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private LittleEndian() {}

    public static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    public static int readInt(byte[] bytes, int at) {
        return (int) INT.get(bytes, at);
    }

    public static long readLong(byte[] bytes, int at) {
        return (long) LONG.get(bytes, at);
    }

    public static void writeInt(byte[] bytes, int at, int value) {
        INT.set(bytes, at, value);
    }

    public static void writeLong(byte[] bytes, int at, long value) {
        LONG.set(bytes, at, value);
    }

    /** Up to eight bytes as a number. */
    public static long readUpToLong(byte[] bytes, int at, int length) {
        if (at <= bytes.length - Long.BYTES) {
            return readLong(bytes, at) & lowBytes(length);
        }
        long word = 0;
        for (int index = at + length - 1; index >= at; index--) {
            word = word << Byte.SIZE | Byte.toUnsignedInt(bytes[index]);
        }
        return word;
    }

    /** A mask for the first bytes of a long, from none to all eight. */
    public static long lowBytes(int count) {
        int half = Byte.SIZE / 2 * count;
        return ~(-1L << half << half);
    }
}

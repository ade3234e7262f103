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
}

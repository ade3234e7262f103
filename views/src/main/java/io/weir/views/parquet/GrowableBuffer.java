package io.weir.views.parquet;

import io.weir.lake.message.LittleEndian;
import java.io.OutputStream;
import java.util.Arrays;

/** Bytes that grow at the end. Numbers are little-endian, as Parquet has them. */
final class GrowableBuffer extends OutputStream {
    private static final int KEPT_BYTES = 3 << 20;

    private byte[] bytes = new byte[0];
    private int size;

    byte[] bytes() {
        return bytes;
    }

    int size() {
        return size;
    }

    /** An array that a large value needed is not kept. */
    void clear() {
        size = 0;
        if (bytes.length > KEPT_BYTES) {
            bytes = new byte[0];
        }
    }

    /** Makes room for so many more bytes. */
    void reserve(int length) {
        if (bytes.length - size < length) {
            bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(size, length), bytes.length * 2));
        }
    }

    @Override
    public void write(int value) {
        reserve(1);
        bytes[size++] = (byte) value;
    }

    @Override
    public void write(byte[] source, int start, int length) {
        reserve(length);
        System.arraycopy(source, start, bytes, size, length);
        size += length;
    }

    void writeInt(int value) {
        reserve(Integer.BYTES);
        LittleEndian.writeInt(bytes, size, value);
        size += Integer.BYTES;
    }

    void writeLong(long value) {
        reserve(Long.BYTES);
        LittleEndian.writeLong(bytes, size, value);
        size += Long.BYTES;
    }

    byte[] copy() {
        return Arrays.copyOf(bytes, size);
    }
}

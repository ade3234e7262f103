package io.weir.views.vector;

import io.weir.lake.message.LittleEndian;
import java.util.Arrays;

/** Strings and JSON as UTF-8, bytes, and long decimals unscaled, as 16 bytes of big-endian two's complement. */
public final class BytesVector extends Vector {
    private static final int SHORT_BYTES = 4 * Long.BYTES;

    private byte[] bytes = new byte[INITIAL_CAPACITY];
    private int[] starts = new int[INITIAL_CAPACITY + 1];

    /** All values, one after another. Adding to the vector may replace the array. */
    public byte[] bytes() {
        return bytes;
    }

    public int start(int row) {
        return starts[row];
    }

    public int length(int row) {
        return starts[row + 1] - starts[row];
    }

    public void add(byte[] source, int start, int length) {
        add(false, source, start, length);
    }

    @Override
    public void addNull() {
        add(true, bytes, 0, 0);
    }

    @Override
    public void addRange(Vector source, int from, int to) {
        BytesVector other = (BytesVector) source;
        int first = addRows(source, from, to);
        copyTo(starts[first], other.bytes, other.starts[from], other.starts[to] - other.starts[from]);
        int shift = starts[first] - other.starts[from];
        for (int row = 1; row <= to - from; row++) {
            starts[first + row] = other.starts[from + row] + shift;
        }
    }

    @Override
    public void addFrom(Vector source, int row) {
        BytesVector from = (BytesVector) source;
        add(from.isNull(row), from.bytes, from.start(row), from.length(row));
    }

    private void add(boolean isNull, byte[] source, int start, int length) {
        int row = addRow(isNull);
        int position = starts[row];
        if (length <= SHORT_BYTES && start <= source.length - SHORT_BYTES && position <= bytes.length - SHORT_BYTES) {
            // More than is needed, which costs less than a copy whose branches depend on the length.
            for (int at = 0; at < SHORT_BYTES; at += Long.BYTES) {
                LittleEndian.writeLong(bytes, position + at, LittleEndian.readLong(source, start + at));
            }
        } else {
            copyTo(position, source, start, length);
        }
        starts[row + 1] = position + length;
    }

    private void copyTo(int position, byte[] source, int start, int length) {
        int end = Math.addExact(position, length);
        if (end > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(end, bytes.length * 2));
        }
        System.arraycopy(source, start, bytes, position, length);
    }

    @Override
    public long heapBytes() {
        return super.heapBytes() + bytes.length + (long) Integer.BYTES * starts.length;
    }

    @Override
    void grow(int rows) {
        starts = Arrays.copyOf(starts, rows + 1);
    }
}

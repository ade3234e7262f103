package io.weir.views.vector;

import java.util.Arrays;

/** Booleans as 0 or 1, integers, days and microseconds since 1970 or since midnight, and short decimals unscaled. */
public final class LongVector extends Vector {
    private long[] values = new long[INITIAL_CAPACITY];

    public long get(int row) {
        return values[row];
    }

    public void add(long value) {
        int row = addRow(false);
        values[row] = value;
    }

    @Override
    public void addNull() {
        addRow(true);
    }

    @Override
    public void addRange(Vector source, int from, int to) {
        int first = addRows(source, from, to);
        System.arraycopy(((LongVector) source).values, from, values, first, to - from);
    }

    @Override
    public void addFrom(Vector source, int row) {
        int added = addRow(source.isNull(row));
        values[added] = ((LongVector) source).values[row];
    }

    @Override
    public long heapBytes() {
        return super.heapBytes() + (long) Long.BYTES * values.length;
    }

    @Override
    void grow(int rows) {
        values = Arrays.copyOf(values, rows);
    }
}

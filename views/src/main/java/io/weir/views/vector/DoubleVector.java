package io.weir.views.vector;

import java.util.Arrays;

/** Doubles, and floats widened to them. */
public final class DoubleVector extends Vector {
    private double[] values = new double[INITIAL_CAPACITY];

    public double get(int row) {
        return values[row];
    }

    public void add(double value) {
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
        System.arraycopy(((DoubleVector) source).values, from, values, first, to - from);
    }

    @Override
    public void addFrom(Vector source, int row) {
        int added = addRow(source.isNull(row));
        values[added] = ((DoubleVector) source).values[row];
    }

    @Override
    public long heapBytes() {
        return super.heapBytes() + (long) Double.BYTES * values.length;
    }

    @Override
    void grow(int rows) {
        values = Arrays.copyOf(values, rows);
    }
}

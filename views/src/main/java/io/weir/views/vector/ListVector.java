package io.weir.views.vector;

import java.util.Arrays;

/** Lists and maps. Add a row's items to {@link #elements}, then call {@link #endRow}. */
public final class ListVector extends Vector {
    private final Vector elements;
    private int[] starts = new int[INITIAL_CAPACITY + 1];

    ListVector(Vector elements) {
        this.elements = elements;
    }

    public Vector elements() {
        return elements;
    }

    public int start(int row) {
        return starts[row];
    }

    public int end(int row) {
        return starts[row + 1];
    }

    public void endRow() {
        end(false);
    }

    @Override
    public void addNull() {
        end(true);
    }

    @Override
    public void addRange(Vector source, int from, int to) {
        ListVector other = (ListVector) source;
        int first = addRows(source, from, to);
        elements.addRange(other.elements, other.starts[from], other.starts[to]);
        int shift = starts[first] - other.starts[from];
        for (int row = 1; row <= to - from; row++) {
            starts[first + row] = other.starts[from + row] + shift;
        }
    }

    @Override
    public void addFrom(Vector source, int row) {
        ListVector from = (ListVector) source;
        for (int element = from.start(row); element < from.end(row); element++) {
            elements.addFrom(from.elements, element);
        }
        end(from.isNull(row));
    }

    private void end(boolean isNull) {
        int row = addRow(isNull);
        starts[row + 1] = elements.size();
    }

    @Override
    public void truncate(int newSize) {
        super.truncate(newSize);
        elements.truncate(starts[newSize]);
    }

    @Override
    public long heapBytes() {
        return super.heapBytes() + elements.heapBytes() + (long) Integer.BYTES * starts.length;
    }

    @Override
    void grow(int rows) {
        starts = Arrays.copyOf(starts, rows + 1);
    }
}

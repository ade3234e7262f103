package io.weir.views.vector;

import io.weir.views.type.Type;
import java.util.Arrays;
import java.util.List;

/** The values of one column for a run of rows. It grows at the end, and can be cut back. */
public abstract sealed class Vector permits LongVector, DoubleVector, BytesVector, ListVector, RowVector {
    static final int INITIAL_CAPACITY = 8;

    private boolean[] nulls = new boolean[INITIAL_CAPACITY];
    /** If not, all of {@link #nulls} is false. Past the size it always is. */
    private boolean mayHaveNulls;

    private int size;

    /**
     * An empty vector for a type. A map is a list of rows of key and value, with distinct keys.
     */
    public static Vector of(Type type) {
        if (type instanceof Type.ListOf list) {
            return new ListVector(of(list.element().type()));
        }
        if (type instanceof Type.MapOf map) {
            return new ListVector(new RowVector(List.of(map.key(), map.value())));
        }
        if (type instanceof Type.Row row) {
            return new RowVector(row.fields());
        }
        if (type instanceof Type.Decimal decimal) {
            return decimal.fitsLong() ? new LongVector() : new BytesVector();
        }
        return switch ((Type.Scalar) type) {
            case BOOLEAN, INT, LONG, DATE, TIME, TIMESTAMP -> new LongVector();
            case FLOAT, DOUBLE -> new DoubleVector();
            case STRING, BYTES, JSON -> new BytesVector();
        };
    }

    public final int size() {
        return size;
    }

    public final boolean isNull(int row) {
        return nulls[row];
    }

    /** False only if no row is NULL. */
    public final boolean mayHaveNulls() {
        return mayHaveNulls;
    }

    public abstract void addNull();

    /** Adds a copy of one row of a vector of the same type. */
    public abstract void addFrom(Vector source, int row);

    /** Adds copies of the rows from {@code from} up to, but not including, {@code to}. */
    public abstract void addRange(Vector source, int from, int to);

    /** Drops the rows from {@code newSize} on, and whatever was added to its children for a row not yet ended. */
    public void truncate(int newSize) {
        if (mayHaveNulls) {
            Arrays.fill(nulls, newSize, size, false);
            mayHaveNulls = newSize > 0;
        }
        size = newSize;
    }

    /** The heap that it holds, spare capacity included. */
    public long heapBytes() {
        return nulls.length;
    }

    /** Counts one more row and returns its index. */
    final int addRow(boolean isNull) {
        int row = size;
        if (row == nulls.length) {
            reserve(row * 2);
        }
        if (isNull) {
            nulls[row] = true;
            mayHaveNulls = true;
        }
        size = row + 1;
        return row;
    }

    private void reserve(int rows) {
        nulls = Arrays.copyOf(nulls, rows);
        grow(rows);
    }

    /** Counts a range of another vector's rows, and returns the index of the first. */
    final int addRows(Vector source, int from, int to) {
        int first = size;
        size += to - from;
        if (size > nulls.length) {
            reserve(Math.max(size, nulls.length * 2));
        }
        if (source.mayHaveNulls) {
            System.arraycopy(source.nulls, from, nulls, first, to - from);
            mayHaveNulls = true;
        }
        return first;
    }

    abstract void grow(int rows);
}

package io.weir.views.vector;

import io.weir.views.type.Field;
import java.util.List;

/**
 * Rows of a table or of a {@code row} column. Add one value to each {@link #field}, then call {@link #endRow}. A NULL
 * row has a NULL in each field, so fields share their row's index.
 */
public final class RowVector extends Vector {
    private final List<Field> columns;
    private final Vector[] fields;

    public RowVector(List<Field> fields) {
        this.columns = fields;
        this.fields = fields.stream().map(field -> of(field.type())).toArray(Vector[]::new);
    }

    public List<Field> columns() {
        return columns;
    }

    public Vector field(int index) {
        return fields[index];
    }

    public void endRow() {
        addRow(false);
    }

    @Override
    public void addNull() {
        for (Vector field : fields) {
            field.addNull();
        }
        addRow(true);
    }

    @Override
    public void addRange(Vector source, int from, int to) {
        for (int index = 0; index < fields.length; index++) {
            fields[index].addRange(((RowVector) source).fields[index], from, to);
        }
        addRows(source, from, to);
    }

    @Override
    public void addFrom(Vector source, int row) {
        RowVector from = (RowVector) source;
        for (int index = 0; index < fields.length; index++) {
            fields[index].addFrom(from.fields[index], row);
        }
        addRow(from.isNull(row));
    }

    @Override
    public void truncate(int newSize) {
        super.truncate(newSize);
        for (Vector field : fields) {
            field.truncate(newSize);
        }
    }

    @Override
    public long heapBytes() {
        long bytes = super.heapBytes();
        for (Vector field : fields) {
            bytes += field.heapBytes();
        }
        return bytes;
    }

    @Override
    void grow(int rows) {}
}

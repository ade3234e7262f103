package io.weir.views.parquet;

import io.weir.lake.manifest.RowSelection;
import io.weir.lake.store.RangeReader;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.util.List;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;

/** Tells which rows a file or a vector holds, by the columns that every table has. */
public final class RowIds {
    private final int partition;
    private final int offset;
    private final int index;

    /** For vectors of these columns. */
    public RowIds(List<Field> columns) {
        this.partition = columns.indexOf(Table.PARTITION);
        this.offset = columns.indexOf(Table.OFFSET);
        this.index = columns.indexOf(Table.INDEX);
    }

    public int partition(RowVector rows, int row) {
        return (int) ((LongVector) rows.field(partition)).get(row);
    }

    public long offset(RowVector rows, int row) {
        return ((LongVector) rows.field(offset)).get(row);
    }

    /** 0 in a table that has no such column. */
    public int index(RowVector rows, int row) {
        return index < 0 ? 0 : (int) ((LongVector) rows.field(index)).get(row);
    }

    /** Visits every row of the footer's row groups, in order. */
    public static void forEach(RangeReader source, String path, FileMetaData footer, Visitor visitor)
            throws IOException {
        boolean exploded = footer.getSchema().stream()
                .anyMatch(column -> column.getField_id() == Table.INDEX.id()
                        && column.getName().equals(Table.INDEX.name()));
        List<Field> columns =
                exploded ? List.of(Table.PARTITION, Table.OFFSET, Table.INDEX) : List.of(Table.PARTITION, Table.OFFSET);
        RowIds ids = new RowIds(columns);
        RowReader reader = new ParquetReader(source, path, footer, columns);
        int position = 0;
        for (RowVector rows = reader.next(); rows.size() > 0; rows = reader.next()) {
            for (int row = 0; row < rows.size(); row++) {
                visitor.visit(position++, ids.partition(rows, row), ids.offset(rows, row), ids.index(rows, row));
            }
        }
    }

    /** How many rows are selected. It reads only the row groups whose statistics allow any. */
    public static long count(RangeReader source, String path, FileMetaData footer, RowSelection selection)
            throws IOException {
        List<RowGroup> groups = footer.getRow_groups().stream()
                .filter(group -> selection.overlaps(OffsetFilter.bounds(group)))
                .toList();
        long[] count = {0};
        forEach(
                source,
                path,
                Footer.with(footer, groups),
                (position, partition, offset, index) ->
                        count[0] += selection.contains(partition, offset, index) ? 1 : 0);
        return count[0];
    }

    /** Takes a row's place in its file, and what identifies it. */
    public interface Visitor {
        void visit(int position, int partition, long offset, int index) throws IOException;
    }
}

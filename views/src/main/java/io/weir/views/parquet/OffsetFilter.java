package io.weir.views.parquet;

import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.store.RangeReader;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.util.List;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;

/** Reads the rows that a file has of some offsets, and passes over the row groups that can have none. */
public final class OffsetFilter implements RowReader {
    private final ParquetReader file;
    private final OffsetSet wanted;
    private final int partitionField;
    private final int offsetField;
    private final RowVector kept;

    /** The columns must include {@code _partition} and {@code _offset}. */
    public OffsetFilter(RangeReader source, String path, long bytes, List<Field> columns, List<SegmentRange> offsets)
            throws IOException {
        FileMetaData footer = Footer.read(source, path, bytes);
        List<RowGroup> groups = footer.getRow_groups().stream()
                .filter(group -> offsets.stream()
                        .anyMatch(range -> mayHave(group, Table.PARTITION, range.partition(), range.partition())
                                && mayHave(group, Table.OFFSET, range.firstOffset(), range.lastOffset())))
                .toList();
        this.file = new ParquetReader(source, path, Footer.with(footer, groups), columns);
        this.wanted = OffsetSet.of(offsets);
        this.partitionField = columns.indexOf(Table.PARTITION);
        this.offsetField = columns.indexOf(Table.OFFSET);
        this.kept = new RowVector(columns);
    }

    private static boolean mayHave(RowGroup group, Field column, long first, long last) {
        return group.getColumns().stream()
                .map(chunk -> chunk.getMeta_data())
                .filter(chunk -> chunk.getPath_in_schema().equals(List.of(column.name())))
                .map(ColumnMetaData::getStatistics)
                .allMatch(bounds -> number(bounds.getMin_value()) <= last && number(bounds.getMax_value()) >= first);
    }

    private static long number(byte[] plain) {
        return plain.length == Long.BYTES ? LittleEndian.readLong(plain, 0) : LittleEndian.readInt(plain, 0);
    }

    @Override
    public RowVector next() throws IOException {
        kept.truncate(0);
        while (kept.size() == 0) {
            RowVector rows = file.next();
            if (rows.size() == 0) {
                break;
            }
            LongVector partitions = (LongVector) rows.field(partitionField);
            LongVector offsets = (LongVector) rows.field(offsetField);
            for (int row = 0; row < rows.size(); row++) {
                if (wanted.contains((int) partitions.get(row), offsets.get(row))) {
                    kept.addFrom(rows, row);
                }
            }
        }
        return kept;
    }
}

package io.weir.views.parquet;

import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.LittleEndian;
import io.weir.lake.store.RangeReader;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Statistics;

/** Reads the rows that a file has of some offsets, and passes over the row groups that can have none. */
public final class OffsetFilter implements RowReader {
    private final RowReader rows;

    /** The columns must include {@code _partition} and {@code _offset}. */
    public OffsetFilter(RangeReader source, String path, long bytes, List<Field> columns, List<SegmentRange> offsets)
            throws IOException {
        FileMetaData footer = Footer.read(source, path, bytes);
        OffsetSet wanted = OffsetSet.of(offsets);
        List<RowGroup> groups = footer.getRow_groups().stream()
                .filter(group -> wanted.overlapsAny(bounds(group)))
                .toList();
        this.rows = new RowFilter(
                new ParquetReader(source, path, Footer.with(footer, groups), columns),
                columns,
                (partition, offset, index) -> wanted.contains(partition, offset));
    }

    /** The offsets that a row group may have, by its statistics. */
    static List<SegmentRange> bounds(RowGroup group) {
        Statistics partitions = statistics(group, Table.PARTITION);
        Statistics offsets = statistics(group, Table.OFFSET);
        return LongStream.rangeClosed(number(partitions.getMin_value()), number(partitions.getMax_value()))
                .mapToObj(partition -> new SegmentRange(
                        (int) partition, number(offsets.getMin_value()), number(offsets.getMax_value())))
                .toList();
    }

    private static Statistics statistics(RowGroup group, Field column) {
        return chunk(group, column).orElseThrow().getStatistics();
    }

    /** Of a column that has no parts. Nothing if the file is older than the column. */
    static Optional<ColumnMetaData> chunk(RowGroup group, Field column) {
        return group.getColumns().stream()
                .map(chunk -> chunk.getMeta_data())
                .filter(chunk -> chunk.getPath_in_schema().equals(List.of(column.name())))
                .findAny();
    }

    static long number(byte[] plain) {
        return plain.length == Long.BYTES ? LittleEndian.readLong(plain, 0) : LittleEndian.readInt(plain, 0);
    }

    @Override
    public RowVector next() throws IOException {
        return rows.next();
    }
}

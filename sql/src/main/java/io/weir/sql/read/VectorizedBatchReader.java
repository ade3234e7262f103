package io.weir.sql.read;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.store.RangeReader;
import io.weir.views.parquet.FooterSchema;
import io.weir.views.parquet.RowGroupPages;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.formats.parquet.vector.ParquetDecimalVector;
import org.apache.flink.formats.parquet.vector.ParquetSplitReaderUtil;
import org.apache.flink.formats.parquet.vector.reader.ColumnReader;
import org.apache.flink.formats.parquet.vector.type.ParquetField;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.columnar.ColumnarRowData;
import org.apache.flink.table.data.columnar.vector.ColumnVector;
import org.apache.flink.table.data.columnar.vector.VectorizedColumnBatch;
import org.apache.flink.table.data.columnar.vector.writable.WritableColumnVector;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;

/**
 * flink-parquet's vectorized column readers, over pages that Weir fetches and checks. Its input format is not used,
 * since that needs Hadoop and one of Flink's file systems, and ignores checksums.
 */
public final class VectorizedBatchReader implements RowBatchReader {
    private static final int BATCH_ROWS = 2048;
    /** Rows of the group's average size fill a batch to this. Uneven ones can pass it, but never the row group. */
    private static final long BATCH_BYTES = 8 << 20;

    private static final ColumnVector NULLS = row -> true;

    private final RangeReader store;
    private final String path;
    private final List<Field> columns;
    /** Those of the columns that the file has. The next three follow its order. */
    private final List<Field> present;

    private final RowType types;
    private final MessageType projection;
    private final List<ColumnReader<WritableColumnVector>> readers = new ArrayList<>();
    private final Iterator<RowGroup> groups;
    private long leftInGroup;
    private long batchRows;

    public VectorizedBatchReader(RangeReader store, String path, FileMetaData footer, List<Field> columns) {
        MessageType stored = FooterSchema.of(footer);
        this.store = store;
        this.path = path;
        this.columns = columns;
        this.present = columns.stream()
                .filter(column -> stored.containsField(column.name()))
                .toList();
        this.types = FlinkTypes.rowType(present);
        this.projection = new MessageType(
                stored.getName(),
                present.stream().map(column -> stored.getType(column.name())).toList());
        this.groups = footer.getRow_groups().iterator();
    }

    /** Whether it reads these columns of the file rightly. {@code FlinkParquetLimitsTest} shows each exception. */
    static boolean suits(FileMetaData footer, List<Field> columns) {
        MessageType schema = FooterSchema.of(footer);
        for (Field column : columns) {
            for (org.apache.parquet.schema.Type stored : schema.getFields()) {
                boolean sameId = stored.getId().intValue() == column.id();
                if (sameId != stored.getName().equals(column.name())) {
                    return false;
                }
                if (sameId
                        && !(column.type() == Type.Scalar.TIMESTAMP
                                ? noneBefore1970(footer, column)
                                : isStoredAlike(column, stored))) {
                    return false;
                }
            }
        }
        return true;
    }

    private static boolean noneBefore1970(FileMetaData footer, Field column) {
        return footer.getRow_groups().stream()
                .flatMap(group -> group.getColumns().stream())
                .map(chunk -> chunk.getMeta_data())
                .filter(chunk -> chunk.getPath_in_schema().equals(List.of(column.name())))
                .map(chunk -> chunk.getStatistics().getMin_value())
                .allMatch(min -> min == null
                        || ByteBuffer.wrap(min).order(ByteOrder.LITTLE_ENDIAN).getLong() >= 0);
    }

    private static boolean isStoredAlike(Field field, org.apache.parquet.schema.Type stored) {
        if (field.id() != stored.getId().intValue()
                || field.type() instanceof Type.ListOf
                || field.type() == Type.Scalar.TIME
                || field.type() == Type.Scalar.TIMESTAMP) {
            return false;
        }
        if (stored.isPrimitive()) {
            return true;
        }
        GroupType group = (field.type() instanceof Type.Row
                        ? stored
                        : stored.asGroupType().getType(0))
                .asGroupType();
        List<Field> parts = field.parts();
        return parts.size() == group.getFieldCount()
                && IntStream.range(0, parts.size())
                        .allMatch(index -> isStoredAlike(parts.get(index), group.getType(index)));
    }

    @Override
    public List<RowData> next() throws IOException {
        try {
            if (leftInGroup == 0 && groups.hasNext()) {
                open(groups.next());
            }
            return leftInGroup == 0 ? List.of() : read((int) Math.min(leftInGroup, batchRows));
        } catch (RuntimeException e) {
            throw new CorruptLakeException(path, "is damaged: " + e.getMessage());
        }
    }

    @SuppressWarnings("unchecked")
    private void open(RowGroup group) throws IOException {
        readers.clear();
        RowGroupPages pages = new RowGroupPages(store, path, group, projection);
        List<ParquetField> fields = ParquetSplitReaderUtil.buildFieldsList(
                types.getFields(), types.getFieldNames(), new ColumnIOFactory().getColumnIO(projection));
        for (int index = 0; index < present.size(); index++) {
            readers.add(ParquetSplitReaderUtil.createColumnReader(
                    true,
                    types.getTypeAt(index),
                    projection.getType(index),
                    projection.getColumns(),
                    pages,
                    fields.get(index),
                    0));
        }
        leftInGroup = pages.getRowCount();
        batchRows = Math.min(BATCH_ROWS, 1 + BATCH_BYTES * leftInGroup / (1 + pages.uncompressedBytes()));
    }

    private List<RowData> read(int count) throws IOException {
        ColumnVector[] vectors = new ColumnVector[columns.size()];
        Arrays.fill(vectors, NULLS);
        for (int index = 0; index < present.size(); index++) {
            Field column = present.get(index);
            MessageType alone = new MessageType(projection.getName(), projection.getType(index));
            WritableColumnVector vector = ParquetSplitReaderUtil.createWritableColumnVector(
                    count, types.getTypeAt(index), alone.getType(0), alone.getColumns(), 0);
            readers.get(index).readToVector(count, vector);
            vectors[columns.indexOf(column)] =
                    column.type() instanceof Type.Decimal ? new ParquetDecimalVector(vector) : vector;
        }
        leftInGroup -= count;
        VectorizedColumnBatch batch = new VectorizedColumnBatch(vectors);
        batch.setNumRows(count);
        List<RowData> rows = new ArrayList<>(count);
        for (int row = 0; row < count; row++) {
            rows.add(new ColumnarRowData(batch, row));
        }
        return rows;
    }
}

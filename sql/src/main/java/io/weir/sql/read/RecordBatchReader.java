package io.weir.sql.read;

import io.weir.lake.store.RangeReader;
import io.weir.views.parquet.ParquetReader;
import io.weir.views.parquet.RowReader;
import io.weir.views.type.Field;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.parquet.format.FileMetaData;

/** Weir's own reader, which assembles one record at a time and reads every type. */
public final class RecordBatchReader implements RowBatchReader {
    private final RowReader file;
    private final List<Field> given;
    private final List<Field> columns;

    public RecordBatchReader(RangeReader store, String path, FileMetaData footer, List<Field> columns) {
        this(new ParquetReader(store, path, footer, columns), columns);
    }

    /** The rows may have more columns after these. */
    public RecordBatchReader(RowReader file, List<Field> columns) {
        this(file, columns, columns);
    }

    /** The rows have the given fields, among which are all the wanted ones. */
    public RecordBatchReader(RowReader file, List<Field> given, List<Field> columns) {
        this.given = given;
        this.file = file;
        this.columns = columns;
    }

    @Override
    public List<RowData> next() throws IOException {
        RowVector vector = file.next();
        List<RowData> rows = new ArrayList<>(vector.size());
        for (int row = 0; row < vector.size(); row++) {
            rows.add(FlinkTypes.row(columns, given, vector, row));
        }
        return rows;
    }
}

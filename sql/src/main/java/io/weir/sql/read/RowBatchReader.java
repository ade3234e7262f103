package io.weir.sql.read;

import io.weir.lake.store.RangeReader;
import io.weir.views.type.Field;
import java.io.IOException;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.parquet.format.FileMetaData;

/** Reads some columns of one file. Fields are matched by id, and one that the file lacks is NULL. */
public interface RowBatchReader {
    /** The next rows, and none at the file's end. A batch is never reused, so another thread may take it. */
    List<RowData> next() throws IOException;

    /** Chooses for each file, since the footer says which fields it has and how early its times are. */
    static RowBatchReader open(RangeReader store, String path, FileMetaData footer, List<Field> columns) {
        return VectorizedBatchReader.suits(footer, columns)
                ? new VectorizedBatchReader(store, path, footer, columns)
                : new RecordBatchReader(store, path, footer, columns);
    }
}

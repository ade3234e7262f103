package io.weir.views.parquet;

import static java.util.Objects.requireNonNull;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.store.RangeReader;
import io.weir.views.type.Field;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.RecordMaterializer;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * Reads some columns of a file that this package wrote. It fetches no others, and holds one compressed row group at a
 * time. A column that was added after the file was written is NULL.
 */
public final class ParquetReader implements RowReader {
    private static final int RUN_ROWS = 1024;
    private static final long RUN_BYTES = 8 << 20;

    private final RangeReader store;
    private final String path;
    private final RowVector rows;
    private final MessageType projection;
    private final GroupConverter converter;
    private final Iterator<RowGroup> groups;
    private @Nullable RecordReader<RowVector> records;
    private long leftInGroup;

    public ParquetReader(RangeReader store, String path, long fileBytes, List<Field> columns) throws IOException {
        this(store, path, Footer.read(store, path, fileBytes), columns);
    }

    public ParquetReader(RangeReader store, String path, FileMetaData footer, List<Field> columns) {
        this.store = store;
        this.path = path;
        this.rows = new RowVector(columns);
        RecordAssembler assembly = RecordAssembler.of(FooterSchema.of(footer), columns, rows);
        this.projection = new MessageType("table", assembly.type().asGroupType().getFields());
        this.converter = assembly.converter().asGroupConverter();
        this.groups = footer.getRow_groups().iterator();
    }

    @Override
    public RowVector next() throws IOException {
        rows.truncate(0);
        try {
            if (leftInGroup == 0 && groups.hasNext()) {
                open(groups.next());
            }
            while (leftInGroup > 0 && (rows.size() == 0 || (rows.size() < RUN_ROWS && rows.heapBytes() < RUN_BYTES))) {
                requireNonNull(records).read();
                leftInGroup--;
            }
        } catch (RuntimeException e) {
            throw new CorruptLakeException(path, "is damaged: " + e.getMessage());
        }
        return rows;
    }

    private void open(RowGroup group) throws IOException {
        PageReadStore pages = new RowGroupPages(store, path, group, projection);
        records = new ColumnIOFactory().getColumnIO(projection).getRecordReader(pages, new RecordMaterializer<>() {
            @Override
            public RowVector getCurrentRecord() {
                return rows;
            }

            @Override
            public GroupConverter getRootConverter() {
                return converter;
            }
        });
        leftInGroup = group.getNum_rows();
    }
}

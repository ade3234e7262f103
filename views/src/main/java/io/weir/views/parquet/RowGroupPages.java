package io.weir.views.parquet;

import static java.util.Objects.requireNonNull;

import io.weir.lake.store.RangeReader;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.schema.MessageType;

/** Some columns of one row group, fetched at once and held compressed. Each page is checked as it is read. */
public final class RowGroupPages implements PageReadStore {
    private final Map<List<String>, PageReader> chunks = new HashMap<>();
    private final long rows;
    private long uncompressedBytes;

    public RowGroupPages(RangeReader store, String path, RowGroup group, MessageType projection) throws IOException {
        this.rows = group.getNum_rows();
        for (org.apache.parquet.format.ColumnChunk chunk : group.getColumns()) {
            ColumnMetaData metadata = chunk.getMeta_data();
            if (projection.containsPath(metadata.getPath_in_schema().toArray(String[]::new))) {
                chunks.put(metadata.getPath_in_schema(), new ChunkPages(store, path, metadata));
                uncompressedBytes += metadata.getTotal_uncompressed_size();
            }
        }
    }

    @Override
    public PageReader getPageReader(ColumnDescriptor column) {
        return requireNonNull(chunks.get(List.of(column.getPath())));
    }

    @Override
    public long getRowCount() {
        return rows;
    }

    public long uncompressedBytes() {
        return uncompressedBytes;
    }
}

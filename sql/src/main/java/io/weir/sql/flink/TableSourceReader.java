package io.weir.sql.flink;

import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.file.src.impl.FileSourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;

/** Flink's file reader, which is final, with two additions: it closes the store, and it ends at the query's limit. */
final class TableSourceReader implements SourceReader<RowData, TableSplit> {
    private final long limit;
    private final Store store;
    private final TableFileFormat format;
    private final FileSourceReader<RowData, TableSplit> files;

    TableSourceReader(SourceReaderContext context, ScanSpec scan) throws IOException {
        this.limit = scan.limit();
        this.store = scan.lake().open();
        this.format = new TableFileFormat(store, scan);
        this.files = new FileSourceReader<>(context, format, context.getConfiguration());
    }

    @Override
    public void start() {
        files.start();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws Exception {
        InputStatus status = files.pollNext(output);
        return format.rowsGiven() >= limit ? InputStatus.END_OF_INPUT : status;
    }

    @Override
    public List<TableSplit> snapshotState(long checkpoint) {
        return files.snapshotState(checkpoint);
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return files.isAvailable();
    }

    @Override
    public void addSplits(List<TableSplit> splits) {
        files.addSplits(splits);
    }

    @Override
    public void notifyNoMoreSplits() {
        files.notifyNoMoreSplits();
    }

    @Override
    public void close() throws Exception {
        try (store) {
            files.close();
        }
    }
}

package io.weir.sql.flink;

import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.source.reader.SourceReaderOptions;
import org.apache.flink.connector.file.src.impl.FileSourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Flink's file reader, which is final, with three additions: it closes the store, emits watermarks, and ends at the query's limit. */
final class TableSourceReader implements SourceReader<RowData, TableSplit> {
    /**
     * So large that it never fills, as the format bounds the batches. A fetcher that ends while Flink's queue is full
     * may hang, and then the query ends 30 s late (FLINK-40660).
     */
    private static final int QUEUE_CAPACITY = 4096;

    private final long limit;
    private final Store store;
    private final TableFileFormat format;
    private final FileSourceReader<RowData, TableSplit> files;
    private volatile CompletableFuture<Void> woken = new CompletableFuture<>();
    private @Nullable Watermark due;
    private @Nullable CompletableFuture<Void> awaited;

    TableSourceReader(SourceReaderContext context, ScanSpec scan) throws IOException {
        this.limit = scan.limit();
        this.store = scan.lake().open();
        this.format = new TableFileFormat(store, scan);
        Configuration config = new Configuration(context.getConfiguration());
        config.set(SourceReaderOptions.ELEMENT_QUEUE_CAPACITY, QUEUE_CAPACITY);
        this.files = new FileSourceReader<>(context, format, config);
    }

    @Override
    public void start() {
        files.start();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws Exception {
        if (due != null) {
            output.emitWatermark(due);
            due = null;
        }
        InputStatus status = files.pollNext(output);
        return format.rowsGiven() >= limit ? InputStatus.END_OF_INPUT : status;
    }

    @Override
    public List<TableSplit> snapshotState(long checkpoint) {
        return files.snapshotState(checkpoint);
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        CompletableFuture<Void> rows = files.isAvailable();
        if (rows.isDone()) {
            return rows;
        }
        // One callback for each of the reader's futures, however many watermarks come while it is idle.
        if (rows != awaited) {
            awaited = rows;
            var unused = rows.thenRun(this::wake);
        }
        CompletableFuture<Void> any = woken.isDone() ? new CompletableFuture<>() : woken;
        woken = any;
        if (rows.isDone() || due != null) {
            wake();
        }
        return any;
    }

    private void wake() {
        woken.complete(null);
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        // After a restore, a reader may ask for a split while it still has others.
        if (event instanceof WatermarkEvent mark && files.getNumberOfCurrentlyAssignedSplits() == 0) {
            due = new Watermark(mark.millis());
            wake();
        }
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

    /** No split that this reader is still to get has a row up to that time, but for late ones. */
    record WatermarkEvent(long millis) implements SourceEvent {}
}

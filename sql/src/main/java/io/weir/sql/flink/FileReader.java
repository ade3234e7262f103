package io.weir.sql.flink;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.store.Store;
import io.weir.sql.table.TableFile;
import io.weir.views.parquet.ParquetReader;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Reads one file after another, and asks for the next when it has none. */
final class FileReader implements SourceReader<RowData, FileSplit> {
    private final SourceReaderContext context;
    private final ScanSpec scan;
    private final Store store;
    private final Deque<FileSplit> splits = new ArrayDeque<>();
    private CompletableFuture<Void> available = new CompletableFuture<>();
    private boolean noMoreSplits;
    /** Open on the first of the splits. */
    private @Nullable ParquetReader file;

    private long rowsRead;
    private long rowsGiven;

    FileReader(SourceReaderContext context, ScanSpec scan) throws IOException {
        this.context = context;
        this.scan = scan;
        this.store = scan.lake().open();
    }

    @Override
    public void start() {
        if (splits.isEmpty()) {
            context.sendSplitRequest();
        }
    }

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws IOException {
        FileSplit split = splits.peek();
        if (rowsGiven >= scan.limit() || (split == null && noMoreSplits)) {
            return InputStatus.END_OF_INPUT;
        }
        if (split == null) {
            if (available.isDone()) {
                available = new CompletableFuture<>();
            }
            return InputStatus.NOTHING_AVAILABLE;
        }
        RowVector rows = nextRows(split.file());
        for (int row = 0; row < rows.size(); row++) {
            if (rowsRead++ >= split.rowsDone()) {
                output.collect(FlinkTypes.row(scan.columns(), rows, row));
                rowsGiven++;
            }
        }
        if (rows.size() == 0) {
            splits.remove();
            file = null;
            rowsRead = 0;
            start();
        }
        return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public List<FileSplit> snapshotState(long checkpoint) {
        List<FileSplit> state = new ArrayList<>(splits);
        if (!state.isEmpty()) {
            FileSplit open = state.get(0);
            state.set(0, new FileSplit(open.file(), Math.max(open.rowsDone(), rowsRead)));
        }
        return state;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return available;
    }

    @Override
    public void addSplits(List<FileSplit> assigned) {
        splits.addAll(assigned);
        available.complete(null);
    }

    @Override
    public void notifyNoMoreSplits() {
        noMoreSplits = true;
        available.complete(null);
    }

    @Override
    public void close() throws IOException {
        store.close();
    }

    private RowVector nextRows(TableFile source) throws IOException {
        String path = scan.table().lakePath(source.path());
        try {
            if (file == null) {
                file = new ParquetReader(store, path, source.bytes(), scan.columns());
            }
            return file.next();
        } catch (NoSuchFileException e) {
            throw new CorruptLakeException(path, "is missing: it was retired after the query began, or it is lost");
        }
    }
}

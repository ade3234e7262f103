package io.weir.sql.flink;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.store.Store;
import io.weir.sql.read.FlinkTypes;
import io.weir.sql.read.RowBatchReader;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.reader.BulkFormat;
import org.apache.flink.connector.file.src.util.CheckpointedPosition;
import org.apache.flink.connector.file.src.util.IteratorResultIterator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.jspecify.annotations.Nullable;

/**
 * Reads splits through the lake's own store, so a query needs none of Flink's file systems. Each source reader makes
 * its own, which is therefore never serialized. Batches are read on the reader's fetcher thread.
 */
final class TableFileFormat implements BulkFormat<RowData, FileSourceSplit> {
    private static final long serialVersionUID = 1;

    private final transient Store store;
    private final ScanSpec scan;
    /** Only the task's thread uses it, since that is where rows are taken out of a batch. */
    private long rowsGiven;

    TableFileFormat(Store store, ScanSpec scan) {
        this.store = store;
        this.scan = scan;
    }

    long rowsGiven() {
        return rowsGiven;
    }

    @Override
    public Reader<RowData> createReader(Configuration config, FileSourceSplit split) {
        return new SplitRows(split);
    }

    @Override
    public Reader<RowData> restoreReader(Configuration config, FileSourceSplit split) {
        return new SplitRows(split);
    }

    @Override
    public boolean isSplittable() {
        return false;
    }

    @Override
    public TypeInformation<RowData> getProducedType() {
        return InternalTypeInfo.of(FlinkTypes.rowType(scan.columns()));
    }

    private Iterator<RowData> counted(Iterator<RowData> rows) {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return rows.hasNext();
            }

            @Override
            public RowData next() {
                rowsGiven++;
                return rows.next();
            }
        };
    }

    private final class SplitRows implements Reader<RowData> {
        private final FileSourceSplit split;
        private @Nullable RowBatchReader file;
        private long rowsRead;

        SplitRows(FileSourceSplit split) {
            this.split = split;
        }

        @Override
        public @Nullable RecordIterator<RowData> readBatch() throws IOException {
            List<RowData> rows = nextRows();
            if (rows.isEmpty()) {
                return null;
            }
            int skipped = (int) Math.min(rows.size(), Math.max(0, FileSplits.rowsDone(split) - rowsRead));
            long before = rowsRead + skipped;
            rowsRead += rows.size();
            return new IteratorResultIterator<>(
                    counted(rows.listIterator(skipped)), CheckpointedPosition.NO_OFFSET, before);
        }

        private List<RowData> nextRows() throws IOException {
            String path = scan.table().lakePath(split.splitId());
            try {
                if (file == null) {
                    file = RowBatchReader.open(store, path, split.fileSize(), scan.columns());
                }
                return file.next();
            } catch (NoSuchFileException e) {
                throw new CorruptLakeException(path, "is missing: it was retired after the query began, or it is lost");
            }
        }

        @Override
        public void close() {}
    }
}

package io.weir.sql.flink;

import io.weir.lake.Lake;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.store.Store;
import io.weir.sql.iceberg.FooterMetrics;
import io.weir.sql.read.FlinkTypes;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.reader.BulkFormat;
import org.apache.flink.connector.file.src.util.CheckpointedPosition;
import org.apache.flink.connector.file.src.util.IteratorResultIterator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/**
 * Reads splits through the lake's own store, so a query needs none of Flink's file systems. Each source reader makes
 * its own, which is therefore never serialized. Batches are read on the reader's fetcher thread.
 */
final class TableFileFormat implements BulkFormat<RowData, TableSplit> {
    private static final long serialVersionUID = 1;
    private static final int BATCHES_IN_FLIGHT = 4;

    private final transient Store store;
    private final ScanSpec scan;
    private final transient InventoryTracker inventories;
    private final transient LogSplitReader log;
    private final transient UnaryOperator<RowData> asDeclared;
    private final transient BiPredicate<FileMetaData, RowGroup> mayMatch;
    private final transient Semaphore room = new Semaphore(BATCHES_IN_FLIGHT);
    /** Only the task's thread uses it, since that is where rows are taken out of a batch. */
    private long rowsGiven;

    TableFileFormat(Store store, ScanSpec scan) {
        this.store = store;
        this.scan = scan;
        Lake lake = new Lake(store);
        this.inventories = lake.inventory(scan.table().topic());
        this.log = new LogSplitReader(lake, scan);
        this.asDeclared = DeclaredRows.differ(scan) && !scan.picks() ? DeclaredRows.copier(scan) : row -> row;
        this.mayMatch = FooterMetrics.mayMatch(scan.table(), scan.filter());
    }

    long rowsGiven() {
        return rowsGiven;
    }

    @Override
    public Reader<RowData> createReader(Configuration config, TableSplit split) {
        return new SplitRows(split);
    }

    @Override
    public Reader<RowData> restoreReader(Configuration config, TableSplit split) {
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
                return asDeclared.apply(rows.next());
            }
        };
    }

    private final class SplitRows implements Reader<RowData> {
        private final TableSplitReader split;

        SplitRows(TableSplit split) {
            this.split = new TableSplitReader(store, scan, inventories, log, mayMatch, split);
        }

        @Override
        public @Nullable RecordIterator<RowData> readBatch() throws IOException {
            List<RowData> rows = split.next();
            if (rows.isEmpty()) {
                return null;
            }
            room.acquireUninterruptibly();
            return new IteratorResultIterator<>(
                    counted(rows.iterator()),
                    CheckpointedPosition.NO_OFFSET,
                    split.position() - rows.size(),
                    room::release);
        }

        @Override
        public void close() throws IOException {
            split.close();
        }
    }
}

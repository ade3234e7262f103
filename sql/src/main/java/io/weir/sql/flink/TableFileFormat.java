package io.weir.sql.flink;

import io.weir.lake.Lake;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.store.Store;
import io.weir.sql.iceberg.FooterMetrics;
import io.weir.sql.read.FlinkTypes;
import io.weir.views.type.EventTime;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.reader.BulkFormat;
import org.apache.flink.connector.file.src.util.CheckpointedPosition;
import org.apache.flink.connector.file.src.util.IteratorResultIterator;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/**
 * Reads splits through the lake's own store, so a query needs none of Flink's file systems. Each source reader makes
 * its own, which is therefore never serialized. Batches are read on the reader's fetcher thread.
 */
final class TableFileFormat implements BulkFormat<RowData, TableSplit> {
    private static final long serialVersionUID = 1;

    private final transient Store store;
    private final ScanSpec scan;
    private final transient InventoryTracker inventories;
    private final transient LogSplitReader log;
    private final transient UnaryOperator<RowData> asDeclared;
    private final transient BiPredicate<FileMetaData, RowGroup> mayMatch;
    /** Only the task's thread uses it, since that is where rows are taken out of a batch. */
    private long rowsGiven;

    TableFileFormat(Store store, ScanSpec scan) {
        this.store = store;
        this.scan = scan;
        Lake lake = new Lake(store);
        this.inventories = lake.inventory(scan.table().topic());
        this.log = new LogSplitReader(lake, scan);
        this.asDeclared = cutToMillis(scan);
        this.mayMatch = FooterMetrics.mayMatch(scan.table(), scan.filter());
    }

    /** The catalog declares an event time in milliseconds. */
    private static UnaryOperator<RowData> cutToMillis(ScanSpec scan) {
        EventTime eventTime = scan.table().eventTime();
        int column =
                eventTime == null ? -1 : scan.columns().indexOf(scan.table().column(eventTime.column()));
        if (column < 0) {
            return row -> row;
        }
        List<LogicalType> types = FlinkTypes.rowType(scan.columns()).getChildren();
        List<RowData.FieldGetter> getters = IntStream.range(0, types.size())
                .mapToObj(index -> RowData.createFieldGetter(types.get(index), index))
                .toList();
        return row -> {
            GenericRowData copy = new GenericRowData(getters.size());
            for (int index = 0; index < getters.size(); index++) {
                copy.setField(index, getters.get(index).getFieldOrNull(row));
            }
            if (copy.getField(column) instanceof TimestampData time) {
                copy.setField(column, TimestampData.fromEpochMillis(time.getMillisecond()));
            }
            return copy;
        };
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
            return rows.isEmpty()
                    ? null
                    : new IteratorResultIterator<>(
                            counted(rows.iterator()), CheckpointedPosition.NO_OFFSET, split.position() - rows.size());
        }

        @Override
        public void close() throws IOException {
            split.close();
        }
    }
}

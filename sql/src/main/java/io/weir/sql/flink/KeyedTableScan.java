package io.weir.sql.flink;

import static java.util.Objects.requireNonNull;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.store.Store;
import io.weir.sql.iceberg.TableFileListing;
import io.weir.sql.read.FlinkTypes;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableFile;
import io.weir.views.type.Field;
import io.weir.views.unique.UniqueTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/**
 * Plans the scan of a keyed table. If the job has compared all its rows, a bounded query reads just the table's parts. Any other reads
 * the view's changes and picks among them itself.
 */
record KeyedTableScan(ScanSpec scan, LakeTable.Keyed keyed, Store store, TopicSnapshot snapshot) {
    DataStream<RowData> addTo(StreamExecutionEnvironment flink, ProviderContext context, String name)
            throws IOException {
        LakeTable table = scan.table();
        String view = requireNonNull(table.view());
        TopicTotals totals = snapshot.inventory().totals();
        List<TableSplit> log = snapshot.logSplits(table, new OffsetSet());
        // What a stale table calls superseded may be so no longer.
        UniqueTable unique = UniqueTable.isStale(totals, view, table.version())
                ? null
                : UniqueTable.read(store, table.topic(), view, table.version(), snapshot.inventory(), null);
        if (unique != null
                && scan.pollInterval() == null
                && log.isEmpty()
                && UniqueTable.isCurrent(totals, view, table.version())) {
            return source(flink, context, name, scan, parts(unique));
        }

        List<TableSplit> splits = new ArrayList<>();
        for (KeptFile file : table.liveFiles(snapshot.inventory())) {
            splits.add(TableSplit.of(file, file.offsets(), totals.commit())
                    .with(unique == null ? new RowSet() : unique.supersededOf(file)));
        }
        splits.addAll(log);
        ScanSpec changes = scan.ofChanges(keyed);
        List<Field> key = keyed.unique().key(changes.columns());
        SingleOutputStreamOperator<RowData> picked = source(flink, context, name, changes, splits)
                .keyBy(WinnerPicker.keySelector(key, changes.columns()), typeOf(key))
                .process(new WinnerPicker(scan, keyed.unique(), changes.columns()), typeOf(scan.columns()))
                .name("unique");
        context.generateUid("unique").ifPresent(picked::uid);
        return picked;
    }

    private List<TableSplit> parts(UniqueTable unique) throws IOException {
        Predicate<TableFile> wanted = TableFileListing.mayMatch(store, scan.table(), scan.filter());
        return unique.parts().stream()
                .filter(part -> !part.empty() && wanted.test(TableFile.of(part.file())))
                .map(part -> TableSplit.of(
                        part,
                        unique.supersededOf(part.source()),
                        snapshot.inventory().commit()))
                .toList();
    }

    private DataStream<RowData> source(
            StreamExecutionEnvironment flink,
            ProviderContext context,
            String name,
            ScanSpec read,
            List<TableSplit> splits) {
        PendingSplits planned = new PendingSplits(
                PendingSplits.Position.of(read.table(), snapshot.inventory().totals()), splits);
        SingleOutputStreamOperator<RowData> rows = flink.fromSource(
                new TableFilesSource(read, planned), WatermarkStrategy.noWatermarks(), name, typeOf(read.columns()));
        context.generateUid("source").ifPresent(rows::uid);
        return rows;
    }

    private static TypeInformation<RowData> typeOf(List<Field> columns) {
        return InternalTypeInfo.of(FlinkTypes.rowType(columns));
    }
}

package io.weir.sql.flink;

import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.manifest.OffsetSet;
import io.weir.sql.iceberg.TableFileListing;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.types.DataType;
import org.apache.iceberg.expressions.Expression;

/** A table as the planner sees it. Filters only choose files and row groups, and Flink still applies them to each row. */
final class LakeTableSource
        implements ScanTableSource,
                SupportsProjectionPushDown,
                SupportsFilterPushDown,
                SupportsLimitPushDown,
                SupportsSourceWatermark {
    private final StatementSnapshots.Ticket ticket;
    private final ZoneId sessionZone;
    private final Consumer<String> warnings;
    private ScanSpec scan;

    LakeTableSource(ScanSpec scan, StatementSnapshots.Ticket ticket, ZoneId sessionZone, Consumer<String> warnings) {
        this.ticket = ticket;
        this.scan = scan;
        this.sessionZone = sessionZone;
        this.warnings = warnings;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return scan.table().keyed() != null && scan.pollInterval() != null
                ? ChangelogMode.all()
                : ChangelogMode.insertOnly();
    }

    @Override
    public boolean supportsNestedProjection() {
        return false;
    }

    @Override
    public void applyProjection(int[][] projection, DataType producedType) {
        scan = scan.withColumns(Arrays.stream(projection)
                .map(path -> scan.columns().get(path[0]))
                .toList());
    }

    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
        ColumnFilters translator = new ColumnFilters(scan.table(), sessionZone);
        List<ResolvedExpression> used = new ArrayList<>();
        for (ResolvedExpression filter : filters) {
            Expression condition = translator.translate(filter);
            if (condition.op() != Expression.Operation.TRUE) {
                scan = scan.and(condition);
                used.add(filter);
            }
        }
        return Result.of(used, filters);
    }

    @Override
    public void applyLimit(long limit) {
        scan = scan.withLimit(limit);
    }

    @Override
    public void applySourceWatermark() {
        // A query that follows a table with an event time always gets its watermarks.
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        // The planner asks for this several times, but for the source only once it has pushed everything down.
        LakeTable.Keyed keyed = scan.table().keyed();
        if (keyed != null) {
            return new DataStreamScanProvider() {
                @Override
                public boolean isBounded() {
                    return scan.pollInterval() == null;
                }

                @Override
                public DataStream<RowData> produceDataStream(
                        ProviderContext provider, StreamExecutionEnvironment flink) {
                    return WeirCatalog.read(() -> new KeyedTableScan(scan, keyed, ticket.store(), snapshot())
                            .addTo(flink, provider, asSummaryString()));
                }
            };
        }
        return new SourceProvider() {
            @Override
            public boolean isBounded() {
                return scan.pollInterval() == null;
            }

            @Override
            public Source<RowData, ?, ?> createSource() {
                return WeirCatalog.read(LakeTableSource.this::plan);
            }
        };
    }

    @Override
    public DynamicTableSource copy() {
        return new LakeTableSource(scan, ticket, sessionZone, warnings);
    }

    @Override
    public String asSummaryString() {
        return scan.table().database() + "." + scan.table().names().get(0);
    }

    private TableFilesSource plan() throws IOException {
        LakeTable table = scan.table();
        TopicSnapshot snapshot = snapshot();
        TableFileListing listing = TableFileListing.of(ticket.store(), snapshot.inventory(), table, scan.filter());
        List<TableSplit> splits = new ArrayList<>();
        listing.files()
                .forEach(file -> splits.add(
                        TableSplit.of(file, file.offsets(), listing.totals().commit())));
        splits.addAll(snapshot.logSplits(table, new OffsetSet()));
        return new TableFilesSource(
                scan, new PendingSplits(PendingSplits.Position.of(table, listing.totals()), splits));
    }

    /** It warns of the table's gaps. */
    private TopicSnapshot snapshot() throws IOException {
        LakeTable table = scan.table();
        // One that follows reads the log as it runs.
        TopicSnapshot snapshot = ticket.snapshot(table.topic(), scan.fresh() && scan.pollInterval() == null);
        TopicTotals totals = snapshot.inventory().totals();
        long missing = totals.messages() - table.accountedMessages(totals);
        if (missing > 0) {
            warnings.accept(asSummaryString() + " has gaps: it lacks " + missing + " of the topic's "
                    + totals.messages() + " messages"
                    + (table.shortName() == null
                            ? ""
                            : "; weir backfill " + table.topic() + " " + table.view()
                                    + " fills those that are still kept"));
        }
        return snapshot;
    }
}

package io.weir.sql.flink;

import io.weir.lake.store.StoreLocation;
import io.weir.sql.table.LakeTable;
import io.weir.views.type.Field;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/**
 * What one query reads of one table.
 *
 * @param filter holds for every row that the query wants, and maybe for others
 * @param limit how many rows are enough from any one reader
 * @param pollInterval how often to look for new commits, or absent to end after the ones there are
 * @param fresh whether it also reads the log
 * @param picks whether a {@link WinnerPicker} takes its rows. Superseded ones then come marked, and times uncut
 */
record ScanSpec(
        StoreLocation lake,
        LakeTable table,
        List<Field> columns,
        Expression filter,
        long limit,
        @Nullable Duration pollInterval,
        boolean fresh,
        boolean picks)
        implements Serializable {
    static ScanSpec of(StoreLocation lake, LakeTable table, List<Field> columns, @Nullable Duration pollInterval) {
        return new ScanSpec(lake, table, columns, Expressions.alwaysTrue(), Long.MAX_VALUE, pollInterval, false, false);
    }

    ScanSpec withColumns(List<Field> wanted) {
        return new ScanSpec(lake, table, wanted, filter, limit, pollInterval, fresh, picks);
    }

    ScanSpec and(Expression condition) {
        return new ScanSpec(
                lake, table, columns, Expressions.and(filter, condition), limit, pollInterval, fresh, picks);
    }

    ScanSpec withLimit(long rows) {
        return new ScanSpec(lake, table, columns, filter, rows, pollInterval, fresh, picks);
    }

    ScanSpec withFresh(boolean readsLog) {
        return new ScanSpec(lake, table, columns, filter, limit, pollInterval, readsLog, picks);
    }

    /** Of a keyed table: the scan of its changes that gives the same columns first. Any row may supersede a wanted one, so it takes all. */
    ScanSpec ofChanges(LakeTable.Keyed keyed) {
        List<Field> wanted = Stream.concat(
                        columns.stream(), keyed.unique().needed(keyed.changes().columns()).stream())
                .distinct()
                .toList();
        return new ScanSpec(
                lake, keyed.changes(), wanted, Expressions.alwaysTrue(), Long.MAX_VALUE, pollInterval, fresh, true);
    }
}

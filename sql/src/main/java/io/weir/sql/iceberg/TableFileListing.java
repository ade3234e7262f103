package io.weir.sql.iceberg;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.store.Store;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableFile;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;

/**
 * The live files of a table as of one commit, oldest first, less those that a filter rules out.
 *
 * @param totals of the topic at that commit
 */
public record TableFileListing(TopicTotals totals, List<KeptFile> files) {
    /** Lists the latest commit. */
    public static TableFileListing of(Store store, LakeTable table, Expression filter) throws IOException {
        return of(store, new InventoryTracker(store, table.topic()).latest(), table, filter);
    }

    public static TableFileListing of(Store store, Inventory inventory, LakeTable table, Expression filter)
            throws IOException {
        Partitioning partitioning = new Partitioning(table);
        Predicate<TableFile> byFolder = partitioning.mayMatch(filter);
        List<KeptFile> files = inventory.list(group -> group.liveIn(table.folder())
                && (!(group instanceof KeptFile file) || byFolder.test(TableFile.of(file))));
        Set<String> ruledOut = files.isEmpty() || filter.op() == Expression.Operation.TRUE
                ? Set.of()
                : ruledOutByStatistics(new PendingTableMetadata(store, table, partitioning), partitioning, filter);
        return new TableFileListing(
                inventory.totals(),
                files.stream().filter(file -> !ruledOut.contains(file.path())).toList());
    }

    /** Tells whether a file may have a row that passes the filter, by its folder and its statistics. */
    public static Predicate<TableFile> mayMatch(Store store, LakeTable table, Expression filter) throws IOException {
        Partitioning partitioning = new Partitioning(table);
        Set<String> ruledOut = filter.op() == Expression.Operation.TRUE
                ? Set.of()
                : ruledOutByStatistics(new PendingTableMetadata(store, table, partitioning), partitioning, filter);
        return partitioning.mayMatch(filter).and(file -> !ruledOut.contains(file.path()));
    }

    /** Iceberg's metadata has each file's statistics. A file that it does not have yet is judged by its footer, later. */
    private static Set<String> ruledOutByStatistics(
            PendingTableMetadata stored, Partitioning partitioning, Expression filter) throws IOException {
        InclusiveMetricsEvaluator evaluator =
                new InclusiveMetricsEvaluator(partitioning.spec().schema(), filter);
        try {
            return stored.files(Expressions.alwaysTrue(), true).stream()
                    .filter(file -> !evaluator.eval(file))
                    .map(stored::pathInTopic)
                    .collect(Collectors.toSet());
        } catch (NotFoundException expired) {
            return Set.of();
        }
    }
}

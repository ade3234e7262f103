package io.weir.sql.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.Lake;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.SegmentRange;
import io.weir.sql.TestLake;
import io.weir.sql.iceberg.FooterMetrics;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.sql.iceberg.TableFileListing;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.mocks.MockSplitEnumeratorContext;
import org.apache.flink.connector.file.src.util.CheckpointedPosition;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableSplitReaderTest {
    private static final String VIEW = "numbers: {explode: '$[*]', columns: [{name: n, type: int, path: '@'}]%s}";

    @TempDir
    Path folder;

    private TestLake lake;
    private int published;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "''|''|false",
                "''|''|true",
                "', sort_by: [n]'|', sort_by: [n]'|false",
                "', sort_by: [n]'|', sort_by: [n]'|true",
                "', sort_by: [n]'|', sort_by: [_index]'|true"
            })
    void goesOnFromItsPositionInTheFileThatHasItsRowsNow(String before, String after, boolean startsMerged)
            throws Exception {
        lake = new TestLake(folder, VIEW.formatted(before));
        commit(500);
        commit(1500);
        if (startsMerged) {
            lake.merge("numbers");
        }
        List<KeptFile> files = live();
        TableSplit split = TableSplit.of(
                files.get(files.size() - 1), files.get(files.size() - 1).offsets(), 0);
        List<Integer> whole = read(split, Expressions.alwaysTrue());

        lake.define(VIEW.formatted(after));
        commit(500);
        lake.merge("numbers");

        assertThat(whole).hasSize(startsMerged ? 4000 : 3000);
        assertThat(read(
                        split.updateWithCheckpointedPosition(
                                new CheckpointedPosition(CheckpointedPosition.NO_OFFSET, 1235)),
                        Expressions.alwaysTrue()))
                .isEqualTo(whole.subList(1235, whole.size()));
    }

    @Test
    void aQueryThatLagsGetsOnlyTheNewRowsOfAMergedFile() throws Throwable {
        lake = new TestLake(folder, VIEW.formatted(""));
        commit(10);
        PendingSplits.Position seen = PendingSplits.Position.of(
                lake.table("numbers"),
                new InventoryTracker(lake.store, TestLake.TOPIC).latest().totals());
        commit(3);
        lake.merge("numbers");

        try (MockSplitEnumeratorContext<TableSplit> context = new MockSplitEnumeratorContext<>(1);
                FileEnumerator enumerator = new FileEnumerator(
                        context, scan(Expressions.alwaysTrue()), new PendingSplits(seen, List.of()))) {
            enumerator.start();
            context.runPeriodicCallable(0);
            lake.merge("numbers");
            context.runPeriodicCallable(0);

            List<TableSplit> splits = enumerator.snapshotState(1).splits();
            assertThat(splits).hasSize(1);
            assertThat(read(splits.get(0), Expressions.alwaysTrue())).containsExactly(10, -10, 11, -11, 12, -12);
        }
    }

    @Test
    void aQueryGoesOnThoughFilesAreNowSortedByAColumnThatItDoesNotKnow() throws Exception {
        lake = new TestLake(folder, VIEW.formatted(""));
        ScanSpec planned = scan(Expressions.alwaysTrue());
        lake.define(VIEW.formatted(", sort_by: [k]").replace("}]", "}, {name: k, type: int, expr: '-n'}]"));
        commit(3);
        lake.merge("numbers");
        TableSplit split = TableSplit.of(live().get(0), List.of(new SegmentRange(0, 1, 2)), 0);
        assertThat(read(split, planned)).containsExactly(2, 1, -1, -2);

        lake.define(VIEW.formatted(", sort_by: [n]").replace("}]", "}, {name: k, type: int, expr: '-n'}]"));
        lake.merge("numbers");

        assertThat(read(split, planned)).containsExactly(2, 1, -1, -2);
    }

    @Test
    void aFilterPassesOverFilesAndRowGroupsByTheirStatistics() throws Exception {
        lake = new TestLake(folder, VIEW.formatted(", sort_by: [n]"));
        commit(20_000);
        commit(20_000);
        new IcebergTables(lake.store).committed(TestLake.TOPIC);
        Expression filter = Expressions.greaterThan("n", 39_990);
        assertThat(TableFileListing.of(lake.store, lake.table("numbers"), filter)
                        .files())
                .containsExactly(live().get(1));

        lake.merge("numbers");
        new IcebergTables(lake.store).committed(TestLake.TOPIC);

        assertThat(read(TableSplit.of(live().get(0), live().get(0).offsets(), 0), filter))
                .contains(39_991, 39_999)
                .isSorted()
                .hasSizeLessThan(20_000);
        assertThat(lake.rows("SELECT count(*) FROM my_shop.numbers WHERE n > 39990"))
                .containsExactly("9");
    }

    private void commit(int messages) throws IOException {
        lake.commit(IntStream.range(published, published + messages)
                .mapToObj(n -> "[" + n + "," + -n + "]")
                .toArray(String[]::new));
        published += messages;
    }

    private List<KeptFile> live() throws IOException {
        return lake.table("numbers").liveFiles(new InventoryTracker(lake.store, TestLake.TOPIC).latest());
    }

    private ScanSpec scan(Expression filter) throws IOException {
        LakeTable table = lake.table("numbers");
        return ScanSpec.of(lake.location, table, List.of(table.column("n")), Duration.ofSeconds(1))
                .and(filter);
    }

    private List<Integer> read(TableSplit split, Expression filter) throws IOException {
        return read(split, scan(filter));
    }

    private List<Integer> read(TableSplit split, ScanSpec scan) throws IOException {
        List<Integer> numbers = new ArrayList<>();
        try (TableSplitReader reader = new TableSplitReader(
                lake.store,
                scan,
                new InventoryTracker(lake.store, TestLake.TOPIC),
                new LogSplitReader(new Lake(lake.store), scan),
                FooterMetrics.mayMatch(scan.table(), scan.filter()),
                split)) {
            for (List<RowData> rows = reader.next(); !rows.isEmpty(); rows = reader.next()) {
                rows.forEach(row -> numbers.add(row.getInt(0)));
            }
        }
        return numbers;
    }
}

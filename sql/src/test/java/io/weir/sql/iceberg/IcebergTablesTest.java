package io.weir.sql.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Store;
import io.weir.sql.EveryType;
import io.weir.sql.TestLake;
import io.weir.sql.table.AbsoluteLocations;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.util.ThreadPools;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IcebergTablesTest {
    private static final String BY_DAY = "days: {columns: [{name: d, type: date}], partition_by: [day(d)]}";

    @TempDir
    Path folder;

    @BeforeAll
    static void endTheLibrarysPoolAsAShutdownDoes() {
        ThreadPools.getWorkerPool().shutdown();
    }

    @Test
    void filesHaveTheirPartitionAndTheBoundsOfEachColumn() throws Exception {
        TestLake lake = EveryType.fill(new TestLake(folder.resolve("my lake"), EveryType.VIEWS));
        new IcebergTables(lake.store).committed(TestLake.TOPIC);

        Table table = load(lake, "things");
        assertThat(table.snapshots()).extracting(Snapshot::operation).containsExactly("append", "append");
        assertThat(files(table, Expressions.alwaysTrue())).hasSize(11);
        for (String label : EveryType.LABELS) {
            assertThat(files(table, Expressions.equal("label", label))).hasSize(1);
        }
        DataFile file = files(table, Expressions.lessThan("seen", 0L)).get(0);
        assertThat(Path.of(file.location().substring("file://".length()))).hasSize(file.fileSizeInBytes());
        assertThat(file.partition().get(1, Integer.class)).isEqualTo(-1);
        Map.of(
                        "price",
                        new BigDecimal("-1234567.89"),
                        "total",
                        new BigDecimal("1234567890123456.78"),
                        "huge",
                        new BigDecimal("-12345678901234567890123456.7891"),
                        "ratio",
                        1.5f,
                        "flag",
                        true,
                        "seen",
                        -1L,
                        "trip.began",
                        -302_463_899_500_000L)
                .forEach((name, value) -> assertThat((Object) Conversions.fromByteBuffer(
                                table.schema().findType(name),
                                file.upperBounds()
                                        .get(table.schema().findField(name).fieldId())))
                        .as(name)
                        .isEqualTo(value));
    }

    @Test
    void aNewColumnNeedsNoCommitAndRetiredFilesLeave() throws Exception {
        TestLake lake = new TestLake(folder, BY_DAY);
        IcebergTables tables = new IcebergTables(lake.store);
        Manifest first = lake.commit(day(1), "{}");
        tables.committed(TestLake.TOPIC);
        lake.define("days: {columns: [{name: s, type: string}, {name: d, type: date}], partition_by: [day(d)]}");
        tables.committed(TestLake.TOPIC);
        assertThat(load(lake, "days").schema().findField("s").isOptional()).isTrue();

        lake.retire(lake.commit(day(2)));
        lake.commit(day(3));
        lake.retire(first);
        tables.committed(TestLake.TOPIC);

        assertMirrors(lake, "days", 1);
        assertMirrors(lake, "messages", 1);
        assertThat(load(lake, "days").currentSnapshot().summary()).containsEntry("total-records", "1");
    }

    @Test
    void aFailureAtAnyWriteLosesNoFileAndRepeatsNone() throws Exception {
        TestLake lake = new TestLake(folder, BY_DAY);
        Random random = new Random(1);
        AtomicInteger failures = new AtomicInteger();
        Store faulty = Watcher.watch(lake.store, (method, path) -> {
            if (List.of("create", "put", "delete").contains(method) && random.nextInt(12) == 0) {
                failures.incrementAndGet();
                throw new IOException("injected");
            }
        });
        IcebergTables tables = new IcebergTables(faulty);
        for (int commit = 1; commit <= 70; commit++) {
            lake.commit(day(commit));
            try {
                tables.committed(TestLake.TOPIC);
                assertMirrors(lake, "days", commit);
            } catch (IOException injected) {
                tables = random.nextBoolean() ? tables : new IcebergTables(faulty);
            }
        }
        new IcebergTables(lake.store).committed(TestLake.TOPIC);

        assertThat(failures).hasValueGreaterThan(20);
        assertMirrors(lake, "days", 70);
    }

    @Test
    void everyTableThatFailsIsNamed() throws Exception {
        TestLake lake = new TestLake(folder, BY_DAY);
        lake.commit(day(1));
        Store readOnly = Watcher.watch(lake.store, (method, path) -> {
            if (method.equals("create")) {
                throw new IOException("injected");
            }
        });

        assertThatThrownBy(() -> new IcebergTables(readOnly).committed(TestLake.TOPIC))
                .hasMessageContainingAll(".messages: ", ".days_v1: ", ".days_v1_rejects: ");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, MetadataFiles.KEPT + 3})
    void aWriterThatPausedBeforeItsCommitHarmsNothing(int commitsMeanwhile) throws Exception {
        TestLake lake = new TestLake(folder, BY_DAY);
        IcebergTables other = new IcebergTables(lake.store);
        lake.commit(day(0));
        other.committed(TestLake.TOPIC);
        lake.commit(day(1));
        AtomicBoolean paused = new AtomicBoolean();
        Store slow = Watcher.watch(lake.store, (method, path) -> {
            if (method.equals("create") && path.contains("days_v1/") && !paused.getAndSet(true)) {
                for (int commit = 0; commit < commitsMeanwhile; commit++) {
                    lake.commit(day(2));
                    other.committed(TestLake.TOPIC);
                }
            }
        });

        new IcebergTables(slow).committed(TestLake.TOPIC);

        assertThat(paused).isTrue();
        assertMirrors(lake, "days", 2 + commitsMeanwhile);
        assertThat(folder.resolve("topics/My-Shop/iceberg/days_v1/metadata/version-hint.text"))
                .hasContent(Long.toString(new MetadataFiles(lake.store, lake.table("days"))
                        .latest()
                        .orElseThrow()
                        .number()));
    }

    @Test
    void aLongHistoryHasBoundedMetadata() throws Exception {
        TestLake lake = new TestLake(folder, "other: {columns: [{name: d, type: date}]}");
        lake.commit(day(0));
        lake.define(BY_DAY);
        IcebergTables tables = new IcebergTables(lake.store);
        List<Manifest> commits = new ArrayList<>();
        for (int commit = 0; commit < 290; commit++) {
            commits.add(lake.commit(day(commit / 10)));
            if (commit >= 220) {
                tables.committed(TestLake.TOPIC);
            }
        }
        lake.retire(commits.get(50));
        lake.commit(day(5), day(6));

        Table table = load(lake, "days");
        assertThat(table.snapshots())
                .hasSizeBetween(SnapshotThinning.RECENT, SnapshotThinning.RECENT + SnapshotThinning.AT_ONCE + 2);
        assertThat(table.history()).hasSameSizeAs(table.snapshots());
        assertThat(table.currentSnapshot().allManifests(table.io())).hasSizeLessThan(20);
        Set<String> reachable = new HashSet<>();
        for (Snapshot snapshot : table.snapshots()) {
            reachable.add(snapshot.manifestListLocation());
            snapshot.allManifests(table.io()).stream().map(ManifestFile::path).forEach(reachable::add);
        }
        assertThat(lake.store.list("topics/My-Shop/iceberg/days_v1/manifests"))
                .map(file -> AbsoluteLocations.of(lake.store, file.path()))
                .containsExactlyInAnyOrderElementsOf(reachable);
        assertThat(lake.store.list("topics/My-Shop/iceberg/days_v1/metadata")).hasSize(MetadataFiles.KEPT + 2);

        Set<String> read = new HashSet<>();
        Store counted = Watcher.watch(
                lake.store,
                (method, path) ->
                        read.addAll(method.startsWith("read") ? List.of(path.split("[\\[\\], ]")) : List.of()));
        TableFileListing listing = TableFileListing.of(counted, lake.table("days"), Expressions.equal("d", 5));
        assertThat(listing.files()).hasSize(10).allMatch(file -> file.path().contains("=1970-01-06/"));
        assertThat(listing.totals().gaps("days", 1).size()).isEqualTo(1);

        // A table with a gap needs the inventory to take in a commit, and this lake has no summary to start that from.
        tables.committed(TestLake.TOPIC);
        read.clear();
        new IcebergTables(counted).committed(TestLake.TOPIC);
        assertThat(read).filteredOn(path -> path.contains("/commits/")).hasSizeLessThan(TableMirror.STEP_COMMITS);
    }

    @Test
    void aMergeIsAReplaceSnapshot() throws Exception {
        TestLake lake = new TestLake(folder, BY_DAY);
        lake.commit(day(1));
        lake.commit(day(1), day(2));
        lake.merge("days");

        new IcebergTables(lake.store).committed(TestLake.TOPIC);

        Table table = load(lake, "days");
        assertThat(table.snapshots()).extracting(Snapshot::operation).containsExactly("append", "append", "replace");
        assertThat(files(table, Expressions.equal("d", 1)))
                .singleElement()
                .matches(file -> file.recordCount() == 2 && file.location().contains("/merged/"));
    }

    @Test
    void aLakeThatWasMovedGetsItsMetadataAnew() throws Exception {
        TestLake lake = new TestLake(folder.resolve("old"), BY_DAY);
        lake.commit(day(1));
        new IcebergTables(lake.store).committed(TestLake.TOPIC);

        TestLake moved = new TestLake(Files.move(folder.resolve("old"), folder.resolve("new")), BY_DAY);
        new IcebergTables(moved.store).committed(TestLake.TOPIC);

        assertMirrors(moved, "days", 1);
    }

    private static String day(int day) {
        return "{\"d\":\"" + LocalDate.ofEpochDay(day) + "\"}";
    }

    private static void assertMirrors(TestLake lake, String name, int files) throws IOException {
        LakeTable table = lake.table(name);
        assertThat(files(load(lake, name), Expressions.alwaysTrue()))
                .hasSize(files)
                .map(DataFile::location)
                .containsExactlyInAnyOrderElementsOf(lake.store.list(table.lakePath(table.folder())).stream()
                        .map(file -> AbsoluteLocations.of(lake.store, file.path()))
                        .toList());
    }

    private static Table load(TestLake lake, String name) throws IOException {
        MetadataFiles versions = new MetadataFiles(lake.store, lake.table(name));
        return new BaseTable(
                new StaticTableOperations(
                        versions.latest().orElseThrow().location(), new StoreFileIO(lake.store, versions.folder())),
                name);
    }

    private static List<DataFile> files(Table table, Expression filter) throws IOException {
        List<DataFile> files = new ArrayList<>();
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (CloseableIterable<FileScanTask> tasks = table.newScan()
                .planWith(thread)
                .includeColumnStats()
                .filter(filter)
                .planFiles()) {
            tasks.forEach(task -> files.add(task.file()));
        } finally {
            thread.shutdown();
        }
        return files;
    }
}

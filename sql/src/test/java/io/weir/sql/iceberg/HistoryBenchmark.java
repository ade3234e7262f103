package io.weir.sql.iceberg;

import io.weir.lake.store.Store;
import io.weir.lake.task.RetriedTask;
import io.weir.sql.TestLake;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import org.apache.iceberg.expressions.Expressions;

/** Prints what Iceberg's metadata costs after 1,000 and after 10,000 commits. It takes an empty folder. */
public final class HistoryBenchmark {
    private static final int TIMED_COMMITS = 200;
    private static final int COMMITS_PER_DAY = 100;
    private static final int REPEATS = 50;

    private HistoryBenchmark() {}

    public static void main(String[] arguments) throws Exception {
        run(Path.of(arguments[0], "warm-up"), 1000);
        System.out.println(
                "commits | CPU ms: commit, restart, one-day plan | Iceberg manifests: opened, all | metadata KiB");
        for (int commits : new int[] {1000, 10_000}) {
            System.out.println(run(Path.of(arguments[0], "lake" + commits), commits));
        }
    }

    private static String run(Path folder, int commits) throws Exception {
        TestLake lake = new TestLake(folder, "days: {columns: [{name: d, type: date}], partition_by: [day(d)]}");
        IcebergTables tables = new IcebergTables(lake.store);
        double commitMillis = 0;
        for (int commit = 1; commit <= commits; commit++) {
            lake.commit("{\"d\":\"" + LocalDate.ofEpochDay(commit / COMMITS_PER_DAY) + "\"}");
            if (commit >= commits - TIMED_COMMITS) {
                // The first call catches up with all before it.
                double millis = cpuMillis(1, () -> tables.committed(TestLake.TOPIC));
                commitMillis += commit == commits - TIMED_COMMITS ? 0 : millis / TIMED_COMMITS;
            }
        }
        double restartMillis = cpuMillis(REPEATS, () -> new IcebergTables(lake.store).committed(TestLake.TOPIC));

        LakeTable table = lake.table("days");
        Set<String> opened = new HashSet<>();
        Store watched = Watcher.watch(lake.store, (method, path) -> opened.add(path));
        double planMillis = cpuMillis(REPEATS, () -> TableFileListing.of(watched, table, Expressions.equal("d", 5)));
        PendingTableMetadata stored = new PendingTableMetadata(lake.store, table, new Partitioning(table));
        return String.format(
                Locale.ROOT,
                "%7d | %.1f, %.1f, %.1f | %d, %d | %d",
                commits,
                commitMillis,
                restartMillis,
                planMillis,
                opened.stream().filter(path -> path.matches(".*-m\\d+\\.avro")).count(),
                stored.scan()
                        .snapshot()
                        .allManifests(stored.scan().table().io())
                        .size(),
                lake.store.list(new MetadataFiles(lake.store, table).folder()).stream()
                                .mapToLong(Store.Entry::bytes)
                                .sum()
                        >> 10);
    }

    private static double cpuMillis(int repeats, RetriedTask.Work work) throws IOException {
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        for (int repeat = 0; repeat < repeats; repeat++) {
            work.run();
        }
        return (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e6 / repeats;
    }
}

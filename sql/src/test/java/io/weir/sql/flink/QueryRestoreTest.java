package io.weir.sql.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.sql.TestCluster;
import io.weir.sql.TestLake;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A streaming query goes on from its state with each row once. */
class QueryRestoreTest {
    private static final String NUMBERS = "weir.my_shop.numbers /*+ OPTIONS('poll-interval'='20ms') */";
    private static final int FAILED = -1;
    private static final BlockingQueue<Integer> SEEN = new LinkedBlockingQueue<>();
    private static final BlockingQueue<List<Integer>> TOTALS = new LinkedBlockingQueue<>();
    private static final Semaphore ROWS_ALLOWED = new Semaphore(0);
    private static volatile boolean failNextRow;

    @RegisterExtension
    static final MiniClusterExtension FLINK = TestCluster.extension();

    @BeforeEach
    void reset() {
        SEEN.clear();
        ROWS_ALLOWED.drainPermits();
    }

    /**
     * Weir 0.1.0 ran this query over files of 10, 1,500, 10 and 10 numbers. It was stopped with the savepoint after
     * number 1033, so the second file is part-read and the last two wait in the enumerator.
     */
    @Test
    void aSavepointOfTheFirstReleaseRestores() throws Exception {
        Path stored = Path.of(getClass().getResource("release-0.1.0").toURI());
        ROWS_ALLOWED.release(10_000);

        JobClient job = start(
                stored.resolve("lake"),
                "seen(n) FROM " + NUMBERS,
                Map.of(
                        "execution.state-recovery.path",
                        stored.resolve("savepoint").toUri().toString()));

        assertThat(takeUntil(1529)).isEqualTo(numbers(1034, 1530));
        job.cancel().get();
        assertThat(SEEN).isEmpty();
    }

    @Test
    void aFailoverGoesOnFromTheCheckpointInTheMiddleOfAFile(
            @TempDir Path folder, @InjectMiniCluster MiniCluster cluster) throws Exception {
        TestLake lake = new TestLake(folder, "numbers: {columns: [{name: n, type: int}]}");
        commit(lake, 0, 10);
        commit(lake, 10, 10_000);
        commit(lake, 10_000, 10_010);
        JobClient job = start(
                folder,
                "total(CAST(count(*) AS INT), sum(n), max(n)) FROM (SELECT seen(n) n FROM " + NUMBERS + ")",
                Map.of(
                        "execution.checkpointing.interval", "1h",
                        "execution.checkpointing.min-pause", "0s",
                        "restart-strategy.type", "fixed-delay",
                        "restart-strategy.fixed-delay.delay", "0s"));
        ROWS_ALLOWED.release(2500);
        List<Integer> beforeFailure = takeUntil(2499);

        // The task takes a checkpoint only between rows, so they are let through one by one until it has.
        CommonTestUtils.waitForAllTaskRunning(cluster, job.getJobID(), false);
        CompletableFuture<String> checkpoint = cluster.triggerCheckpoint(job.getJobID());
        while (checkpoint
                .thenApply(path -> false)
                .completeOnTimeout(true, 5, TimeUnit.MILLISECONDS)
                .get()) {
            ROWS_ALLOWED.release();
        }
        ROWS_ALLOWED.release(8000);
        beforeFailure.addAll(takeUntil(10_009));
        failNextRow = true;
        ROWS_ALLOWED.release(20_000);
        commit(lake, 10_010, 10_020);
        assertThat(takeUntil(FAILED)).containsExactly(FAILED);
        List<Integer> afterFailure = takeUntil(10_019);
        // The aggregate is in the checkpoint too, so a row that was lost or repeated would show in it.
        assertThat(TOTALS.poll(1, TimeUnit.MINUTES))
                .containsExactly(10_020, IntStream.range(0, 10_020).sum());
        job.cancel().get();

        assertThat(beforeFailure).isEqualTo(numbers(0, 10_010));
        assertThat(afterFailure.get(0)).isBetween(2500, 9999);
        assertThat(afterFailure).isEqualTo(numbers(afterFailure.get(0), 10_020));
        assertThat(SEEN).isEmpty();
    }

    private static JobClient start(Path lake, String selection, Map<String, String> settings) {
        Configuration configuration = Configuration.fromMap(settings);
        configuration.setString("parallelism.default", "1");
        TableEnvironment flink = TableEnvironment.create(configuration);
        flink.executeSql("CREATE CATALOG weir WITH ('type' = 'weir', 'lake' = '" + lake + "')");
        flink.createTemporarySystemFunction("seen", Seen.class);
        flink.createTemporarySystemFunction("total", Total.class);
        flink.executeSql("CREATE TEMPORARY TABLE nowhere (n INT) WITH ('connector' = 'blackhole')");
        return flink.executeSql("INSERT INTO nowhere SELECT " + selection)
                .getJobClient()
                .orElseThrow();
    }

    private static List<Integer> takeUntil(int last) throws InterruptedException {
        List<Integer> taken = new ArrayList<>();
        do {
            Integer next = SEEN.poll(1, TimeUnit.MINUTES);
            assertThat(next).as("the row after %d others", taken.size()).isNotNull();
            taken.add(next);
        } while (taken.get(taken.size() - 1) != last);
        return taken;
    }

    private static void commit(TestLake lake, int from, int to) throws Exception {
        lake.commit(numbers(from, to).stream().map(n -> "{\"n\":" + n + "}").toArray(String[]::new));
    }

    private static List<Integer> numbers(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    public static final class Total extends ScalarFunction {
        public Integer eval(Integer count, Integer sum, Integer highest) {
            if (highest == 10_019) {
                TOTALS.add(List.of(count, sum));
            }
            return count;
        }
    }

    public static final class Seen extends ScalarFunction {
        public Integer eval(Integer n) throws InterruptedException {
            ROWS_ALLOWED.acquire();
            if (failNextRow) {
                failNextRow = false;
                SEEN.add(FAILED);
                throw new IllegalStateException("the test's fault");
            }
            SEEN.add(n);
            return n;
        }
    }
}

package io.weir.sql.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.sql.TestCluster;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Queries that read the log after the files, and the watermarks of tables with an event time. */
class FreshQueryTest {
    private static final String VIEWS = """
            items:
              explode: $.items[*]
              columns: [{name: n, type: int, path: "@.n"}, {name: tags, type: "map<string,list<int>>", path: $.tags}]
              where: n >= 0
              partition_by: [n]
            events:
              columns: [{name: placed, type: timestamp, path: $.at}]
              event_time: placed
              lateness: 1m
            """;
    private static final BlockingQueue<Integer> SEEN = new LinkedBlockingQueue<>();
    private static final Semaphore ROWS_ALLOWED = new Semaphore(0);
    private static final Map<Integer, Long> SUMS_BY_HIGHEST = new ConcurrentHashMap<>();
    private static volatile boolean failNextRow;

    @RegisterExtension
    static final MiniClusterExtension FLINK = TestCluster.extension();

    @TempDir
    Path folder;

    @Test
    void theLogGivesTheRowsThatTheCommitThenWrites() throws Exception {
        try (LiveTopic topic = new LiveTopic(folder, VIEWS)) {
            topic.publish(List.of("{\"items\":[{\"n\":1}]}"));
            topic.commit();
            topic.publish(List.of(
                    "{\"items\":[{\"n\":2},{\"n\":-1},{\"n\":3}],\"tags\":{\"a\":[1,null]}}",
                    "{\"items\":[{\"n\":4},{\"n\":\"x\"}]}",
                    "{\"at\":\"2026-03-01T09:59:59.123456Z\"}"));
            topic.publish(List.of("{\"items\":[{\"n\":5}]}"));
            TableEnvironment flink = session(Map.of("execution.runtime-mode", "batch"));
            List<String> queries = Stream.of("items", "items_rejects", "messages", "events")
                    .map(table -> "SELECT * FROM " + table)
                    .toList();

            List<List<String>> fresh =
                    queries.stream().map(query -> rows(flink, query)).toList();
            assertThat(rows(flink, "SELECT n FROM items /*+ OPTIONS('fresh'='false') */"))
                    .containsExactly("+I[1]");
            topic.commit();

            assertThat(fresh).extracting(List::size).containsExactly(4, 1, 5, 5);
            assertThat(queries.stream().map(query -> rows(flink, query))).isEqualTo(fresh);
            assertThat(rows(flink, "SELECT _offset FROM events WHERE placed = TO_TIMESTAMP_LTZ(1772359199123, 3)"))
                    .containsExactly("+I[2]");
        }
    }

    @Test
    void theTablesOfOneStatementAgreeWhileMessagesArrive() throws Exception {
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (LiveTopic topic = new LiveTopic(folder, VIEWS)) {
            AtomicBoolean done = new AtomicBoolean();
            Future<?> load = thread.submit(() -> {
                for (int entry = 0; !done.get(); entry++) {
                    topic.publish(List.of("{}"));
                    if (entry % 100 == 50) {
                        topic.commit();
                    }
                    Thread.sleep(1);
                }
                return null;
            });
            TableEnvironment flink = session(Map.of("execution.runtime-mode", "batch"));
            for (int round = 0; round < 3; round++) {
                long acknowledged = topic.owner.head().mark().messages();
                assertThat(
                                rows(
                                        flink,
                                        "SELECT sum(d), sum(abs(d)) >= " + 2 * acknowledged
                                                + " FROM (SELECT 1 d FROM messages UNION ALL SELECT -1 FROM events UNION ALL SELECT 0)"))
                        .containsExactly("+I[0, true]");
            }
            done.set(true);
            load.get();
        } finally {
            thread.shutdownNow();
        }
    }

    /** The checkpoint falls inside a split of the log, and even inside a message, and the log is trimmed before the restore. */
    @Test
    void aFailoverGoesOnInTheMiddleOfWhatHasBeenCommittedSince(@InjectMiniCluster MiniCluster cluster)
            throws Exception {
        try (LiveTopic topic = new LiveTopic(folder, VIEWS)) {
            topic.publish(Collections.nCopies(20, "{\"items\":[" + "{\"n\":1},".repeat(499) + "{\"n\":2}]}"));
            TableEnvironment flink = session(Map.of(
                    "execution.checkpointing.interval", "1h",
                    "restart-strategy.type", "fixed-delay",
                    "restart-strategy.fixed-delay.delay", "0s"));
            flink.createTemporarySystemFunction("seen", Seen.class);
            flink.createTemporarySystemFunction("counted", Counted.class);
            flink.executeSql("CREATE TEMPORARY TABLE nowhere (n BIGINT) WITH ('connector' = 'blackhole')");
            JobClient job = flink.executeSql(
                            "INSERT INTO nowhere SELECT counted(sum(CAST(n AS BIGINT)), max(n)) FROM (SELECT seen(n) n FROM items)")
                    .getJobClient()
                    .orElseThrow();
            ROWS_ALLOWED.release(1234);
            CommonTestUtils.waitUntilCondition(() -> SEEN.size() == 1234);
            CommonTestUtils.waitForAllTaskRunning(cluster, job.getJobID(), false);
            CompletableFuture<String> checkpoint = cluster.triggerCheckpoint(job.getJobID());
            while (checkpoint
                    .thenApply(path -> false)
                    .completeOnTimeout(true, 5, TimeUnit.MILLISECONDS)
                    .get()) {
                ROWS_ALLOWED.release();
            }
            assertThat(SEEN).hasSizeLessThan(10_000);

            topic.commit();
            topic.publish(List.of("{\"items\":[{\"n\":3}]}"));
            failNextRow = true;
            ROWS_ALLOWED.release(100_000);

            assertThat(sumOnceItHas(3)).isEqualTo(20 * 501 + 3);
            topic.commit();
            topic.publish(List.of("{\"items\":[{\"n\":4}]}"));
            assertThat(sumOnceItHas(4)).isEqualTo(20 * 501 + 7);
            job.cancel().get();
            assertThat(failNextRow).isFalse();
        }
    }

    @Test
    void aWindowClosesOnceTheTableIsCompleteByEventTimeThoughTheTopicIsIdle() throws Exception {
        try (LiveTopic topic = new LiveTopic(folder, VIEWS)) {
            topic.publish(List.of("{\"at\":\"2026-03-01T09:59:30.000001Z\"}", "{\"at\":\"2026-03-01T10:00:10Z\"}"));
            topic.commit();
            try (CloseableIterator<Row> windows = session(Map.of("parallelism.default", "2"))
                    .executeSql(
                            "SELECT window_start, count(*) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(placed), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end")
                    .collect()) {
                topic.now = Instant.parse("2026-03-01T10:00:59Z");
                topic.publish(List.of("{\"at\":\"2026-03-01T09:59:59.999999Z\"}"));
                topic.now = Instant.parse("2026-03-01T10:01:00Z");
                topic.publish(List.of("{\"at\":\"2026-03-01T10:00:20Z\"}", "{\"at\":\"2026-03-01T10:00:00Z\"}"));
                assertThat(windows.next()).hasToString("+I[2026-03-01T09:59, 2]");

                topic.commit();
                topic.now = Instant.parse("2026-03-01T10:02:00Z");
                topic.owner.completion(Instant.EPOCH).save(topic.lake.store(), "t");
                assertThat(windows.next()).hasToString("+I[2026-03-01T10:00, 3]");
            }
        }
    }

    @Test
    void aStreamingQueryFailsWhenItsViewGetsANewVersion() throws Exception {
        try (LiveTopic topic = new LiveTopic(folder, VIEWS)) {
            topic.publish(List.of("{}"));
            try (CloseableIterator<Row> rows =
                    session(Map.of()).executeSql("SELECT _offset FROM events").collect()) {
                assertThat(rows.next()).hasToString("+I[0]");

                topic.declare(VIEWS.replace("events:", "events:\n  version: 2"));
                topic.publish(List.of("{}"));

                assertThatThrownBy(rows::next).hasStackTraceContaining("version 1 gets no more messages");
            }
        }
    }

    private static long sumOnceItHas(int highest) throws Exception {
        CommonTestUtils.waitUntilCondition(() -> SUMS_BY_HIGHEST.containsKey(highest));
        return SUMS_BY_HIGHEST.get(highest);
    }

    private TableEnvironment session(Map<String, String> settings) {
        Configuration configuration =
                Configuration.fromMap(Map.of("parallelism.default", "1", "table.local-time-zone", "UTC"));
        settings.forEach(configuration::setString);
        TableEnvironment flink = TableEnvironment.create(configuration);
        flink.executeSql("CREATE CATALOG weir WITH ('type' = 'weir', 'lake' = '" + folder + "', 'fresh' = 'true')");
        flink.executeSql("USE weir.t");
        return flink;
    }

    private static List<String> rows(TableEnvironment flink, String query) {
        return CollectionUtil.iteratorToList(flink.executeSql(query).collect()).stream()
                .map(Row::toString)
                .sorted()
                .toList();
    }

    public static final class Counted extends ScalarFunction {
        public Long eval(Long sum, Integer highest) {
            SUMS_BY_HIGHEST.putIfAbsent(highest, sum);
            return sum;
        }
    }

    public static final class Seen extends ScalarFunction {
        public Integer eval(Integer n) throws InterruptedException {
            ROWS_ALLOWED.acquire();
            if (failNextRow) {
                failNextRow = false;
                throw new IllegalStateException("the test's fault");
            }
            SEEN.add(n);
            return n;
        }
    }
}

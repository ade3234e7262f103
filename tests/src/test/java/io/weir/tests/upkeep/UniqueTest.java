package io.weir.tests.upkeep;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.weir.lake.message.BatchBuilder;
import io.weir.lake.store.StoreLocation;
import io.weir.sql.ddl.Engine;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.sql.query.Format;
import io.weir.sql.query.SqlSession;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.IcebergScan;
import io.weir.tests.support.Wait;
import io.weir.upkeep.TopicUpkeep;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keyed tables against a plain map. {@code -Dweir.seeds=N} tries more histories. */
class UniqueTest {
    private static final int SEEDS = Integer.getInteger("weir.seeds", 3);
    private static final String STATE =
            "views: {state: {columns: [{name: id, type: long}, {name: n, type: long}], unique: {by: [id]}}}";

    @TempDir
    Path folder;

    static IntStream seeds() {
        return IntStream.range(0, SEEDS).map(index -> Integer.getInteger("weir.seeds.from", 0) + index);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theTablesAreAPlainMapThroughCommitsMergesCrashesAndErasures(int seed) throws Exception {
        try (KeyedHistory history = new KeyedHistory(folder, seed)) {
            for (int round = 0; round < 3; round++) {
                history.run(10);
                history.settle();
                assertRows(history);
                history.lake.verify().success();
            }
            history.compact();
            assertRows(history);
            for (String view : KeyedHistory.VIEWS) {
                assertThat(iceberg(history.folder(), view).deleteFiles())
                        .as("deletes of %s", view)
                        .isEmpty();
            }
            history.lake.verify().success();
        }
    }

    private static void assertRows(KeyedHistory history) throws Exception {
        String ddl = Engine.DUCKDB.ddl(new StoreLocation.Folder(history.folder().toString()));
        for (String view : KeyedHistory.VIEWS) {
            assertThat(iceberg(history.folder(), view).column("n"))
                    .as("%s in Iceberg", view)
                    .containsExactlyInAnyOrderElementsOf(history.expected(view));
            if (history.keepsFirstFiles()) {
                assertThat(DuckDb.query(ddl + "SELECT n FROM t." + view))
                        .as("%s in DuckDB", view)
                        .containsExactlyInAnyOrderElementsOf(history.expected(view));
            }
        }
    }

    private static IcebergScan iceberg(Path lake, String view) throws IOException {
        return new IcebergScan(lake, LocalLake.TOPIC, view + "_v1");
    }

    @Test
    @Tag("engines")
    void flinkGivesTheSameRowsInBatchFreshAndStreaming() throws Exception {
        try (KeyedHistory history = new KeyedHistory(folder, 100)) {
            history.run(20);
            history.settle();
            assertThat(flink(history, false, false, "")).containsExactlyInAnyOrderElementsOf(expected(history));

            history.publish();
            history.lake.commit();
            history.publish();
            assertThat(flink(history, false, true, "")).containsExactlyInAnyOrderElementsOf(expected(history));

            history.lake.commit();
            assertThat(flink(history, true, false, " /*+ OPTIONS('follow' = 'false') */"))
                    .containsExactlyInAnyOrderElementsOf(
                            expected(history).stream().map(row -> "+I," + row).toList());
            assertAChangelogFollows(history);
        }
        Wait.until(
                "no reader's fetcher hangs",
                () -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().startsWith("Source Data Fetcher for Source: t.")));
    }

    private static void assertAChangelogFollows(KeyedHistory history) throws Exception {
        StringWriter out = new StringWriter();
        CompletableFuture<SqlSession> session = new CompletableFuture<>();
        FutureTask<Void> query = new FutureTask<>(() -> {
            try (SqlSession own =
                    new SqlSession(new StoreLocation.Folder(history.folder().toString()), true, true, warning -> {})) {
                session.complete(own);
                own.run(union(""), Format.CSV, out);
            }
            return null;
        });
        new Thread(query).start();
        try {
            for (int round = 0; round < 4; round++) {
                history.publish();
                if (round % 2 == 1) {
                    history.lake.commit();
                    history.compact();
                }
                Wait.until("the changelog adds up to the table", () -> {
                    if (query.isDone()) {
                        query.get();
                    }
                    return applied(out.toString()).equals(Set.copyOf(expected(history)));
                });
            }
            assertThat(out.toString()).contains("-U,", "+U,", "-D,");
        } finally {
            session.get().cancel();
            query.get();
        }
    }

    /** It fails on a row that is added twice, or taken back though it is not there. */
    private static Set<String> applied(String changelog) {
        Set<String> rows = new HashSet<>();
        changelog
                .substring(0, changelog.lastIndexOf('\n') + 1)
                .lines()
                .skip(1)
                .forEach(line -> assertThat(
                                line.startsWith("+") ? rows.add(line.substring(3)) : rows.remove(line.substring(3)))
                        .as(line)
                        .isTrue());
        return rows;
    }

    private static List<String> expected(KeyedHistory history) {
        return KeyedHistory.VIEWS.stream()
                .flatMap(view -> history.expected(view).stream().map(n -> view + "," + n))
                .toList();
    }

    private static String union(String hint) {
        return KeyedHistory.VIEWS.stream()
                .map(view -> "SELECT CAST('" + view + "' AS STRING), n FROM t.`" + view + "`" + hint)
                .collect(Collectors.joining(" UNION ALL "));
    }

    private static List<String> flink(KeyedHistory history, boolean follow, boolean fresh, String hint)
            throws Exception {
        return flink(history.folder(), follow, fresh, union(hint));
    }

    private static List<String> flink(Path lake, boolean follow, boolean fresh, String query) throws Exception {
        StringWriter out = new StringWriter();
        try (SqlSession session =
                new SqlSession(new StoreLocation.Folder(lake.toString()), follow, fresh, warning -> {})) {
            session.run(query, Format.CSV, out);
        }
        return out.toString().lines().skip(1).toList();
    }

    @Test
    @Tag("engines")
    void aStreamingQueryFailsWhenARowIsErasedWhichWouldGoOnHidingOthers() throws Exception {
        try (LocalLake lake = new LocalLake(folder, "{" + STATE + "}")) {
            lake.publish("a", "{\"id\":1,\"n\":1}");
            lake.commit();
            StringWriter out = new StringWriter();
            FutureTask<Void> query = new FutureTask<>(() -> {
                try (SqlSession session = new SqlSession(
                        new StoreLocation.Folder(folder.resolve("lake").toString()), true, false, warning -> {})) {
                    session.run("SELECT n FROM t.state", Format.CSV, out);
                }
                return null;
            });
            new Thread(query).start();
            Wait.until("the query has the row", () -> out.toString().contains("+I,1"));

            lake.erase("--key", "a", "--yes").success();

            assertThatThrownBy(() -> query.get(1, TimeUnit.MINUTES))
                    .hasMessageContaining("rows of view state have been erased; start the query anew");
        }
    }

    @Test
    void aFilterAndALimitApplyToTheWinnersAlone() throws Exception {
        try (LocalLake lake = new LocalLake(folder, "{" + STATE + "}")) {
            lake.publish("a", "{\"id\":1,\"n\":1}");
            lake.publish("a", "{\"id\":2,\"n\":1}");
            lake.commit();
            lake.upkeep().deduplicate(() -> {});
            lake.publish("b", "{\"id\":1,\"n\":2}");
            lake.now = lake.now.plusSeconds(1);
            lake.publish("b", "{\"id\":1,\"n\":3}");

            assertThat(
                            flink(
                                    folder.resolve("lake"),
                                    false,
                                    true,
                                    "SELECT id FROM t.state WHERE n = 1 UNION ALL (SELECT n FROM t.state WHERE id = 1 LIMIT 1)"))
                    .containsExactlyInAnyOrder("2", "3");
        }
    }

    /** The large file has gaps in its offsets, and with explode two rows for each. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void deleteFilesStayFewAndOldOnesAreDeletedThoughEachCommitTouchesALargeFile(boolean explode) throws Exception {
        String views = explode
                ? STATE.replace("{columns", "{explode: '$[*]', columns").replaceAll("name: (\\w+)", "$0, path: '@.$1'")
                : STATE;
        String row = explode ? "[{\"id\":%d,\"n\":1}]" : "{\"id\":%d,\"n\":1}";
        String two =
                explode ? "[{\"id\":%d,\"n\":0},{\"id\":%d,\"n\":0}] []" : "{\"id\":%d,\"n\":0} {} {\"id\":%d,\"n\":0}";
        try (LocalLake lake = new LocalLake(folder, "{partitions: 1, compaction: off, " + views + "}")) {
            lake.listener = new IcebergTables(lake.store);
            TopicUpkeep upkeep = lake.upkeep();
            BatchBuilder all = new BatchBuilder(0, 0);
            for (int id = 0; id < 25_000; id += 2) {
                for (String message : two.formatted(id, id + 1).split(" ")) {
                    all.add(null, Map.of(), message.getBytes(UTF_8));
                }
            }
            lake.owner.append(List.of(all), null).get();
            AtomicInteger reads = new AtomicInteger();
            for (int commit = 1; commit <= 70; commit++) {
                lake.publish(0, null, row.formatted(commit * 331));
                lake.commit();
                upkeep.deduplicate(() -> {});
                if (commit == 10) {
                    lake.fails = call ->
                            call.contains("/views/state/v1/0-00000000000000000000-") && reads.incrementAndGet() < 0;
                }
            }

            assertThat(reads).as("readings of the large file").hasValue(0);
            IcebergScan table = iceberg(folder.resolve("lake"), "state");
            assertThat(table.deleteFiles()).hasSize(1);
            assertThat(table.column("id").stream().distinct()).hasSize(25_000);
            assertThat(table.column("n"))
                    .hasSize(25_000)
                    .filteredOn("1"::equals)
                    .hasSize(70);
            assertThat(lake.files("iceberg/state_v1/deletes"))
                    .hasSize((int) StreamSupport.stream(table.table.snapshots().spliterator(), false)
                            .filter(snapshot -> snapshot.summary().containsKey("added-delete-files"))
                            .count())
                    .hasSizeLessThan(60);
            lake.assertSound();
        }
    }

    @Test
    void retentionTakesAKeyWithItsRowAndBringsNoLoserBack() throws Exception {
        try (LocalLake lake = new LocalLake(
                folder, "{retention: {views: 1h}, " + STATE.replace("[id]}", "[id], keep: first}") + "}")) {
            lake.listener = new IcebergTables(lake.store);
            TopicUpkeep upkeep = lake.upkeep();
            for (int n = 1; n <= 2; n++) {
                lake.publish("a", "{\"id\":1,\"n\":" + n + "}");
                lake.publish("a", "{\"id\":" + 10 * n + ",\"n\":" + 10 * n + "}");
                lake.commit();
                upkeep.deduplicate(() -> {});
                lake.now = lake.now.plus(Duration.ofMinutes(40));
            }
            upkeep.tidy();
            assertThat(iceberg(folder.resolve("lake"), "state").column("n")).containsExactly("20");

            lake.publish("a", "{\"id\":10,\"n\":11}");
            lake.commit();
            upkeep.deduplicate(() -> {});
            assertThat(iceberg(folder.resolve("lake"), "state").column("n")).containsExactlyInAnyOrder("20", "11");
            lake.assertSound();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a restart", "another key's erasure", "an erasure and a restart"})
    void aRowWhoseWinnerIsRetiredNeitherComesBackNorBeatsANewOneAfter(String event) throws Exception {
        String yaml = "{retention: {views: 1h}, " + STATE.replace("[id]}", "[id], keep: first}") + "}";
        try (LocalLake lake = new LocalLake(folder, yaml)) {
            lake.listener = new IcebergTables(lake.store);
            lake.publish("a", "{\"id\":1,\"n\":1}");
            lake.commit();
            lake.now = lake.now.plus(Duration.ofMinutes(40));
            lake.publish("a", "{\"id\":1,\"n\":2}");
            lake.publish("b", "{\"id\":7,\"n\":7}");
            lake.now = lake.now.plusSeconds(1);
            lake.publish("a", "{\"id\":7,\"n\":8}");
            lake.commit();
            lake.upkeep().deduplicate(() -> {});
            lake.now = lake.now.plus(Duration.ofMinutes(40));
            lake.upkeep().tidy();

            if (event.contains("erasure")) {
                lake.erase("--key", "b", "--yes").success();
            }
            if (event.contains("restart")) {
                lake.listener = new IcebergTables(lake.store);
                lake.start(yaml);
            }
            lake.publish("a", "{\"id\":1,\"n\":3}");
            lake.commit();
            lake.upkeep().deduplicate(() -> {});

            assertThat(iceberg(folder.resolve("lake"), "state").column("n"))
                    .containsExactlyInAnyOrder("3", event.contains("erasure") ? "8" : "7");
            lake.assertSound();
        }
    }

    @Test
    void aKeyIsForgottenWithItsRowThoughAnotherFolderKeepsEarlierOffsets() throws Exception {
        String views = STATE.replace("unique: {by: [id]}", "partition_by: [n], unique: {by: [id], keep: first}");
        try (LocalLake lake = new LocalLake(folder, "{partitions: 1, retention: {views: 100d}, " + views + "}")) {
            lake.listener = new IcebergTables(lake.store);
            TopicUpkeep upkeep = lake.upkeep();
            for (int id = 1; id <= 3; id++) {
                lake.publish("a", "{\"id\":" + id + ",\"n\":" + id % 2 + "}");
                lake.commit();
                lake.now = lake.now.plus(Duration.ofHours(1));
            }
            upkeep.compact(() -> {});
            lake.now = lake.now.plus(Duration.ofDays(100).minusMinutes(90));
            upkeep.tidy();
            assertThat(iceberg(folder.resolve("lake"), "state").column("id")).containsExactlyInAnyOrder("1", "3");

            lake.publish("a", "{\"id\":2,\"n\":0}");
            lake.commit();
            upkeep.deduplicate(() -> {});

            assertThat(iceberg(folder.resolve("lake"), "state").column("id")).containsExactlyInAnyOrder("1", "2", "3");
        }
    }

    @Test
    void icebergTakesAMergeOfPrunedFiles() throws Exception {
        try (LocalLake lake = new LocalLake(folder, "{partitions: 1, " + STATE + "}")) {
            IcebergTables tables = new IcebergTables(lake.store);
            List<Throwable> failures = new ArrayList<>();
            lake.listener = topic -> failures.add(catchThrowable(() -> tables.committed(topic)));
            TopicUpkeep upkeep = lake.upkeep();
            for (int round = 0; round < 2; round++) {
                for (int n = 0; n < 9; n++) {
                    lake.publish("a", "{\"id\":" + (n < 8 ? round : 10 + round) + ",\"n\":" + n + "}");
                }
                lake.commit();
                upkeep.compact(() -> {});
            }

            assertThat(failures).containsOnlyNulls();
            assertThat(iceberg(folder.resolve("lake"), "state").column("n"))
                    .containsExactlyInAnyOrder("7", "7", "8", "8");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"merged/superseded", "merged/unique"})
    void aRepairHasTheTableMadeAgainWhenOneOfItsOwnFilesIsLost(String lost) throws Exception {
        try (LocalLake lake = new LocalLake(folder, "{partitions: 1, " + STATE + "}")) {
            for (int n = 0; n < 9; n++) {
                lake.publish("a", "{\"id\":" + n % 3 + ",\"n\":" + n + "}");
            }
            lake.commit();
            lake.upkeep().compact(() -> {});
            Files.delete(lake.files(lost).get(0));
            assertThat(lake.verify().exitCode()).isOne();

            lake.repair("--yes").success();
            lake.listener = new IcebergTables(lake.store);
            lake.start("{partitions: 1, " + STATE + "}");
            lake.upkeep().deduplicate(() -> {});
            lake.upkeep().updateCatalogs();

            assertThat(iceberg(folder.resolve("lake"), "state").column("n")).containsExactlyInAnyOrder("6", "7", "8");
            lake.assertSound();
        }
    }

    @Test
    void aViewIsCompleteOnlyAsFarAsItsTableHasCome() throws Exception {
        try (LocalLake lake = new LocalLake(folder, "{" + STATE + "}")) {
            TopicUpkeep upkeep = lake.upkeep();
            Instant first = lake.now;
            lake.publish("a", "{\"id\":1}");
            lake.commit();
            lake.now = first.plusSeconds(60);

            assertThat(upkeep.completeness(upkeep.tables().active(), lake.now)
                            .views()
                            .get(0)
                            .until())
                    .isEqualTo(first);
            upkeep.deduplicate(() -> {});
            assertThat(upkeep.completeness(upkeep.tables().active(), lake.now)
                            .views()
                            .get(0)
                            .until())
                    .isEqualTo(lake.now);
        }
    }
}

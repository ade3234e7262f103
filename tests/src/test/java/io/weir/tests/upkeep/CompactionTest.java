package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.inventory.Summary;
import io.weir.lake.layout.Layout;
import io.weir.tests.support.Cli;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.Wait;
import io.weir.upkeep.history.HistoryTrimmer;
import io.weir.upkeep.history.Summariser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompactionTest {
    private static final String VIEW = "{columns: [{name: n, type: long}, {name: v, type: int}], partition_by: [v]}";
    private static final String REPLACED = "retention: {replaced: 1m}, ";

    @TempDir
    Path folder;

    private LocalLake lake;

    private static String topic(String more, String... views) {
        return "{partitions: 2, " + more + "views: {"
                + Stream.of(views).map(name -> name + ": " + VIEW).collect(Collectors.joining(", ")) + "}}";
    }

    private void start(String more) throws Exception {
        lake = new LocalLake(folder, topic(more, "a"));
        commit(5);
    }

    private void commit(int times) throws Exception {
        for (int commit = 0; commit < times; commit++) {
            lake.commit(10);
        }
    }

    private void compact() throws IOException {
        lake.upkeep().compact(() -> {});
    }

    private void after(Duration time) throws IOException {
        lake.now = lake.now.plus(time);
        lake.upkeep().tidy();
    }

    private List<String> rows(String table) throws Exception {
        return DuckDb.query("SELECT t::VARCHAR FROM read_parquet(["
                + lake.listed(table).stream().map(file -> "'" + file + "'").collect(Collectors.joining(","))
                + "], hive_partitioning = false) t ORDER BY _partition, _offset");
    }

    private List<String> subscribe(int messages) throws IOException {
        return lake.cli("subscribe", "t", "--from", "earliest", "--max", Integer.toString(messages), "--envelope")
                .success()
                .lines()
                .sorted()
                .toList();
    }

    private List<Object> everything() throws Exception {
        return List.of(rows("a"), rows("a_rejects"), rows("messages"), subscribe(50));
    }

    private static void flip(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[30] ^= 0x10;
        Files.write(file, bytes);
    }

    @AfterEach
    void close() {
        lake.close();
    }

    @Test
    void everyKindIsMergedAndByDefaultTheFirstFilesStay() throws Exception {
        start("");
        List<Object> before = everything();
        List<Path> firstFiles = lake.files("views");

        assertThat(lake.cli("compact", "t").success())
                .isEqualTo("topic t: merged " + (30 + firstFiles.size()) + " files into 7\n");

        assertThat(lake.cli("compact", "t").success()).isEqualTo("topic t: nothing to merge\n");
        assertThat(lake.listed("a")).hasSize(3).containsExactlyInAnyOrderElementsOf(lake.files("merged/views"));
        assertThat(everything()).isEqualTo(before);
        lake.assertSound();

        commit(1);
        compact();
        after(Duration.ofMinutes(59));
        assertThat(lake.files("merged")).hasSize(14);
        after(Duration.ofMinutes(2));
        assertThat(lake.files("merged")).hasSize(7);
        assertThat(lake.files("views")).containsAll(firstFiles);
        assertThat(Cli.inProcess(
                                "",
                                "ddl",
                                "--engine",
                                "duckdb",
                                "-c",
                                lake.config().toString())
                        .success())
                .contains("read_parquet");
        lake.assertSound();
    }

    @Test
    void replacedFilesGoAfterTheirTimeAndNoGlobIsOfferedThen() throws Exception {
        start(REPLACED);
        List<Object> before = everything();
        compact();
        after(Duration.ofSeconds(59));
        assertThat(lake.files("segments")).hasSize(10);

        after(Duration.ofSeconds(2));

        for (String kind : List.of("segments", "raw", "views", "rejects")) {
            assertThat(lake.files(kind)).isEmpty();
        }
        assertThat(everything()).isEqualTo(before);
        lake.assertSound();
        lake.start(topic("", "a"));
        assertThat(Cli.inProcess(
                                "",
                                "ddl",
                                "--engine",
                                "duckdb",
                                "-c",
                                lake.config().toString())
                        .success())
                .contains("Iceberg")
                .doesNotContain("read_parquet");
        assertThat(Files.readString(folder.resolve("lake/_weir/topics/t/definitions/" + Layout.padded(1) + ".json")))
                .startsWith("{\"format\":2");
    }

    @Test
    void theBackgroundMergesUnlessItIsOff() throws Exception {
        start("compaction: off, ");
        commit(5);
        assertThat(lake.upkeep().mergeDue(() -> {}).hadWork()).isFalse();

        lake.start(topic("", "a"));
        lake.upkeepScheduler.watch(() -> List.of(lake.owner));

        Wait.until("raw Parquet is merged", () -> lake.listed("messages").size() == 1);
    }

    @Test
    void oldHistoryGoesAndEverythingWorksWithoutIt() throws Exception {
        String retention = "retention: {history: 1h}, ";
        start(retention);
        List<Object> before = everything();
        lake.assertSound();
        compact();
        after(Duration.ofMinutes(16));
        after(Duration.ofMinutes(59));
        assertThat(lake.files("commits")).hasSize(7);

        after(Duration.ofMinutes(2));
        new HistoryTrimmer(lake.lake, "t").trim(Instant.EPOCH, 2);

        assertThat(lake.files("commits")).hasSize(2);
        assertThat(lake.store.list("_weir/topics/t/decisions")).hasSize(2);
        lake.start(topic(retention, "a", "b"));
        assertThat(everything()).isEqualTo(before);
        assertThat(lake.cli("backfill", "t", "b").success()).contains(": 50 messages");
        assertThat(rows("b")).isEqualTo(rows("a"));
        lake.assertSound();

        lake.upkeep().dropFiles();
        after(Duration.ofHours(1));
        after(Duration.ofHours(2));
        assertThat(lake.files("summaries")).hasSize(1);
        assertThat(lake.files("merged")).isEmpty();
        assertThat(lake.files("views")).isEmpty();
        lake.assertSound();
    }

    @Test
    void aTopicThatHasLostItsFloorIsNotTakenForANewOne() throws Exception {
        start("retention: {history: 1h}, ");
        after(Duration.ofMinutes(16));
        after(Duration.ofHours(2));
        List<Path> files = lake.files("views");
        FileUtils.deleteDirectory(folder.resolve("lake/_weir").toFile());

        assertThatThrownBy(() -> lake.start(topic("", "a"))).hasMessageContaining("a summary comes after it");
        assertThat(lake.repair("--yes").out()).contains("cannot be repaired");
        assertThat(lake.files("views")).isEqualTo(files);
    }

    @Test
    void retentionTakesMergedFilesWholeAndTheySpanLittleOfIt() throws Exception {
        start("retention: {segments: 20d, raw: 20d, views: 20d, rejects: 20d}, ");
        lake.now = lake.now.plus(Duration.ofDays(2));
        commit(2);
        compact();
        assertThat(lake.listed("a")).hasSize(6);

        after(Duration.ofDays(19));

        assertThat(rows("a")).hasSize(16);
        assertThat(lake.files("segments")).hasSize(4);
        assertThat(subscribe(20)).allMatch(line -> line.matches(".*\"offset\":(2[5-9]|3\\d),.*"));
        lake.assertSound();
    }

    @ParameterizedTest
    @ValueSource(strings = {"retention: {replaced: 1m}, ", "retention: {replaced: 1m, segments: 1m}, "})
    void aBackfillReadsMergedFilesAndADropTakesThem(String retention) throws Exception {
        start(retention);
        compact();
        after(Duration.ofMinutes(2));
        lake.start(topic(retention, "a", "b"));
        commit(1);

        assertThat(lake.cli("backfill", "t", "b").success()).contains(": 50 messages");
        compact();

        assertThat(rows("b")).isEqualTo(rows("a"));
        lake.assertSound();
        lake.start(topic(retention, "b"));
        lake.cli("drop", "view", "t", "a", "1").success();
        assertThat(lake.files("merged/views/a")).isEmpty();
        assertThat(lake.files("merged/rejects/a")).isEmpty();
        lake.assertSound();
    }

    @Test
    void aViewThatFailsInAMergedSegmentLeavesOnlyThatAsAGap() throws Exception {
        start("");
        compact();
        lake.start("{partitions: 2, views: {b: {on_error: fail, columns: [{name: v, type: int}]}}}");

        assertThat(lake.cli("backfill", "t", "b").err()).contains("10 messages are in segments that failed");

        assertThat(rows("b")).hasSize(40);
        compact();
        lake.start("{partitions: 2, views: {b: {columns: [{name: v, type: int}]}}}");
        assertThat(lake.cli("backfill", "t", "b").success()).contains(": 10 messages");
        lake.assertSound();
    }

    @ParameterizedTest
    @CsvSource({
        "merged/segments, true",
        "merged/raw, true",
        "merged/views, true",
        "merged/rejects, true",
        "merged/segments, false",
        "merged/views, false",
        "views, false",
        "summaries, false"
    })
    void aDamagedFileIsFoundAndComesBack(String kind, boolean firstFilesAreGone) throws Exception {
        start(firstFilesAreGone ? REPLACED : "");
        List<Object> before = everything();
        compact();
        after(Duration.ofMinutes(2));
        new Summariser(
                        lake.lake,
                        AmendmentCommitter.forRepair(lake.lake, "t", lake.owner.epoch(), lake.clock),
                        new Summary.Shape(2, 2, 4, 2))
                .write();
        lake.assertSound();
        List<Path> files = lake.files(kind);
        Path file = files.get(files.size() - 1);
        flip(file);

        assertThat(lake.verify().out()).contains(file.getFileName() + ": ");
        if (kind.equals("merged/segments")) {
            assertThat(everything()).isEqualTo(before);
        }
        assertThat(lake.repair("--yes").success()).doesNotContain("gone from");

        assertThat(everything()).isEqualTo(before);
        lake.assertSound();
    }

    @Test
    void aRepairDoesNotRebuildAMergedFileWithoutAColumnThatItHad() throws Exception {
        String topic = "{partitions: 1, " + REPLACED + "views: {a: {columns: [{name: n, type: long}%s]}}}";
        lake = new LocalLake(folder, topic.formatted(""));
        commit(1);
        lake.start(topic.formatted(", {name: v, type: int}"));
        commit(1);
        compact();
        after(Duration.ofMinutes(2));
        Path merged = lake.listed("a").get(0);
        flip(merged);

        assertThat(lake.repair("--yes").out()).contains("cannot be repaired: its view does not give those again");
        assertThat(lake.files("merged/views")).containsExactly(merged);
    }

    @Test
    void historyStaysWhileOnlyItCanMendASummary() throws Exception {
        start("retention: {history: 1h}, ");
        new Summariser(
                        lake.lake,
                        AmendmentCommitter.forRepair(lake.lake, "t", lake.owner.epoch(), lake.clock),
                        new Summary.Shape(2, 2, 4, 2))
                .write();
        flip(lake.files("summaries/parts").get(0));

        assertThat(new HistoryTrimmer(lake.lake, "t").trim(Instant.MAX, 100)).isFalse();

        lake.repair("--yes").success();
        assertThat(new HistoryTrimmer(lake.lake, "t").trim(Instant.MAX, 100)).isTrue();
        lake.assertSound();
    }

    @Test
    void aDamagedFileIsReportedAndMergedOnlyAfterItsRepair() throws Exception {
        start("");
        List<Object> before = everything();
        Path damaged = lake.files("raw").get(2);
        flip(damaged);

        assertThat(lake.cli("compact", "t").err()).contains("run weir repair");

        assertThat(lake.listed("messages")).hasSize(3).contains(damaged);
        assertThat(lake.lake.decisions("t").last().orElseThrow().damage())
                .singleElement()
                .asString()
                .contains("SHA-256");
        lake.repair("--yes").success();
        compact();
        assertThat(lake.listed("messages")).hasSize(1);
        assertThat(everything()).isEqualTo(before);
    }

    @Test
    void aMergeThatKeepsFailingIsToldOfAndHarmsNoCommit() throws Exception {
        start("");
        commit(5);
        lake.fails = call -> call.startsWith("readAll [topics/t/raw");
        lake.upkeepScheduler.watch(() -> List.of(lake.owner));

        Wait.until("it has failed thrice", () -> {
            lake.now = lake.now.plusSeconds(1);
            return lake.lake.meters().of("t").compactionFailure() != null;
        });
        commit(1);

        assertThat(rows("messages")).hasSize(110);
        assertThat(lake.lake.meters().of("t").compactionBacklog().get("raw")).isGreaterThanOrEqualTo(20);
        lake.fails = call -> false;
        Wait.until("it has succeeded", () -> {
            lake.now = lake.now.plusSeconds(1);
            return lake.lake.meters().of("t").compactionFailure() == null;
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"create _weir/topics/t/decisions", "moveAll", "create topics/t/commits"})
    void goesOnAfterACrashInItsCommit(String call) throws Exception {
        start("");
        List<Object> before = everything();
        lake.fails = made -> made.startsWith(call);
        assertThatThrownBy(this::compact).hasMessage("the store failed");
        lake.verify().success();

        lake.start(topic("", "a"));
        compact();

        assertThat(lake.files("merged")).hasSize(7);
        assertThat(everything()).isEqualTo(before);
        lake.assertSound();
    }
}

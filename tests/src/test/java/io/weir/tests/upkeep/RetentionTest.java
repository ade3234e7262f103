package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.tests.support.Cli;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RetentionTest {
    private static final String VIEW = "{columns: [{name: v, type: int}]}";

    @TempDir
    Path folder;

    @Test
    void oldSegmentsAndRawGoAndTheViewsStayWhole() throws Exception {
        try (LocalLake lake = new LocalLake(
                folder, "{partitions: 1, retention: {segments: 30d, raw: 30d}, views: {a: " + VIEW + "}}")) {
            Instant start = lake.now;
            for (int day : List.of(0, 10, 20)) {
                lake.now = start.plus(Duration.ofDays(day));
                lake.commit(10);
            }
            lake.cli("subscribe", "t", "--group", "slow", "--from", "earliest", "--max", "3")
                    .success();
            lake.assertSound();
            List<Path> segments = lake.files("segments");
            List<Path> raw = lake.files("raw");

            lake.now = start.plus(Duration.ofDays(30));
            lake.upkeep().tidy();
            assertThat(lake.commits()).isEqualTo(3);

            // Nothing is published, and nothing asks for this round.
            lake.now = start.plus(Duration.ofDays(41));
            lake.upkeepScheduler.watch(() -> List.of(lake.owner));
            Wait.until("old files are gone", () -> lake.files("raw").size() == 1);
            lake.upkeep().tidy();
            assertThat(lake.files("segments")).containsExactly(segments.get(2));
            assertThat(lake.files("raw")).containsExactly(raw.get(2));
            assertThat(lake.listed("messages")).containsExactly(raw.get(2));
            assertThat(DuckDb.query("SELECT count(*) FROM " + DuckDb.glob(lake.path("views/a"))))
                    .containsExactly("24");
            assertThat(lake.files("rejects")).hasSize(3);
            lake.assertSound();

            Cli slow = lake.cli("subscribe", "t", "--group", "slow", "--max", "1");
            assertThat(slow.err()).contains("retention removed offsets 3 to 19 of partition 0");
            assertThat(slow.out()).startsWith("{\"n\":20,");
            assertThat(lake.cli("subscribe", "t", "--from", "earliest", "--max", "1"))
                    .isEqualTo(new Cli(0, slow.out(), ""));
        }
    }

    @Test
    void backfilledFilesAreAsOldAsTheirMessages() throws Exception {
        String topic = "{partitions: 1, retention: {views: 30d, rejects: 15d}, views: {%s}}";
        try (LocalLake lake = new LocalLake(folder, topic.formatted("a: " + VIEW))) {
            Instant start = lake.now;
            for (int day : List.of(0, 10, 20)) {
                lake.now = start.plus(Duration.ofDays(day));
                lake.commit(10);
            }
            lake.upkeep().tidy();
            lake.start(topic.formatted("a: " + VIEW + ", b: " + VIEW));
            lake.cli("backfill", "t", "b").success();

            for (int[] dayViewsRejects : new int[][] {{21, 3, 2}, {31, 2, 1}, {41, 1, 0}, {51, 0, 0}}) {
                lake.now = start.plus(Duration.ofDays(dayViewsRejects[0]));
                lake.upkeep().tidy();
                for (String view : List.of("a", "b")) {
                    assertThat(lake.files("views/" + view)).hasSize(dayViewsRejects[1]);
                    assertThat(lake.files("rejects/" + view)).hasSize(dayViewsRejects[2]);
                }
            }
            assertThat(lake.cli("backfill", "t", "b").success()).contains(": 0 messages");
            lake.assertSound();
        }
    }

    @Test
    void aRoundReadsOnlyTheManifestsAtItsEdgeAndEmptiesOldDecisions() throws Exception {
        String topic = "{partitions: 1, outputs: [segments], retention: {segments: 10d}}";
        try (LocalLake lake = new LocalLake(folder, topic)) {
            for (int day = 0; day < 20; day++) {
                lake.now = lake.now.plus(Duration.ofDays(1));
                lake.commit(1);
            }
            lake.upkeep().tidy();
            lake.lake.decisions("t").emptyAllBut(2);
            assertThat(lake.store.list("_weir/topics/t/decisions"))
                    .hasSize(22)
                    .filteredOn(decision -> decision.bytes() > 0)
                    .hasSize(2);

            lake.start(topic);
            List<String> calls = new ArrayList<>();
            lake.fails = call -> !calls.add(call);
            lake.upkeep().tidy();
            assertThat(calls)
                    .filteredOn(call -> call.startsWith("read topics/t/commits"))
                    .hasSize(1);
            lake.assertSound();
        }
    }

    @Test
    void aCrashBetweenTheManifestAndTheDeletesLeavesNothing() throws Exception {
        String topic = "{retention: {segments: 1d}}";
        try (LocalLake lake = new LocalLake(folder, topic)) {
            lake.commit(10);
            lake.now = lake.now.plus(Duration.ofDays(2));
            lake.fails = call -> call.startsWith("deleteAll [topics/");
            assertThatThrownBy(lake.upkeep()::tidy).hasMessage("the store failed");
            assertThat(lake.commits()).isEqualTo(2);
            assertThat(lake.files("segments")).hasSize(4);
            lake.verify().success();

            lake.start(topic);
            assertThat(lake.files("segments")).isEmpty();
            lake.assertSound();
        }
    }

    @Test
    void privateSegmentsGoOnceNoGroupNeedsThem() throws Exception {
        try (LocalLake lake = new LocalLake(folder, "{partitions: 1, outputs: [raw]}")) {
            lake.commit(10);
            lake.commit(10);
            lake.upkeep().tidy();
            assertThat(lake.store.list("_weir/topics/t/segments")).hasSize(2);

            lake.cli("subscribe", "t", "--group", "g", "--from", "earliest", "--max", "19")
                    .success();
            lake.now = lake.now.plus(Duration.ofHours(1));
            lake.upkeep().tidy();
            assertThat(lake.store.list("_weir/topics/t/segments")).hasSize(1);

            assertThat(lake.cli("drop", "group", "t", "g").success()).isEqualTo("dropped group g\n");
            lake.upkeep().tidy();
            assertThat(lake.store.list("_weir/topics/t/segments")).isEmpty();
            assertThat(lake.files("raw")).hasSize(2);
            lake.assertSound();
        }
    }
}

package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.commit.ReplacedException;
import io.weir.tests.support.Cli;
import io.weir.tests.support.DuckDb;
import io.weir.upkeep.TopicUpkeep;
import io.weir.upkeep.backfill.Backfill;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackfillTest {
    private static final String VIEW = "{columns: [{name: n, type: long}, {name: v, type: int},"
            + " {name: k, type: string, key: true}, {name: via, type: string, header: via}], partition_by: [v]}";

    @TempDir
    Path folder;

    private static String topic(String more, String... views) {
        return "{partitions: 2, " + more + "views: {"
                + Stream.of(views).map(name -> name + ": " + VIEW).collect(Collectors.joining(", ")) + "}}";
    }

    @Test
    void givesTheRowsAndRejectsOfAViewThatWasAlwaysThere() throws Exception {
        try (LocalLake lake = new LocalLake(folder, topic("", "early"))) {
            lake.commit(20);
            lake.commit(20);
            lake.start(topic("", "early", "late"));
            lake.commit(10);

            assertThat(lake.cli("backfill", "t", "late").success())
                    .isEqualTo("view late, version 1: 40 messages backfilled\n");
            assertTwins(lake);
            assertThat(lake.listed("late")).containsExactlyInAnyOrderElementsOf(lake.files("views/late"));

            long commits = lake.commits();
            assertThat(lake.cli("backfill", "t", "late").success()).contains(": 0 messages");
            assertThat(lake.commits()).isEqualTo(commits);
            assertThat(lake.cli("backfill", "t", "lat"))
                    .isEqualTo(new Cli(1, "", "weir: topic t has no view lat; did you mean late?\n"));
        }
    }

    @Test
    void readsRawParquetWhereSegmentsAreGoneOrDamaged() throws Exception {
        String retention = "retention: {segments: 1d, raw: 9d}, ";
        try (LocalLake lake = new LocalLake(folder, topic(retention, "early"))) {
            // These segments have raw files for two days.
            lake.now = Instant.parse("2026-03-01T23:59:59.996Z");
            lake.commit(30);
            lake.now = lake.now.plus(Duration.ofDays(2));
            lake.commit(10);
            lake.upkeep().tidy();
            assertThat(lake.files("segments")).hasSize(2);
            assertThat(lake.files("raw")).hasSize(6);
            Path damaged = lake.files("segments").get(0);
            byte[] sound = Files.readAllBytes(damaged);
            Files.write(damaged, Arrays.copyOf(sound, sound.length - 1));

            lake.start(topic(retention, "early", "late"));
            assertThat(lake.cli("backfill", "t", "late").success()).contains(": 40 messages");
            Files.write(damaged, sound);
            assertTwins(lake);

            lake.now = lake.now.plus(Duration.ofDays(8));
            lake.start(topic(retention, "early", "late", "last"));
            lake.upkeep().tidy();
            Cli partial = lake.cli("backfill", "t", "last");
            assertThat(partial.success()).contains(": 10 messages");
            assertThat(partial.err()).contains("30 messages stay without it");
        }
    }

    @Test
    void fillsAFailedViewsGapsOnceItIsMended() throws Exception {
        String view = "{partitions: 1, views: {a: {on_error: %s, columns: [{name: v, type: int}]}}}";
        try (LocalLake lake = new LocalLake(folder, view.formatted("fail"))) {
            lake.commit(4);
            lake.commit(4);
            Cli failed = lake.cli("backfill", "t", "a");
            assertThat(failed.exitCode()).isEqualTo(1);
            assertThat(failed.err())
                    .contains("4 messages are in segments that failed", "partition 0, offset 4: column v");
            assertThat(lake.commits()).isEqualTo(2);

            lake.start(view.formatted("reject"));
            assertThat(lake.cli("backfill", "t", "a").success()).contains(": 4 messages");
            assertThat(DuckDb.query("SELECT count(*) FROM " + DuckDb.glob(lake.path("views/a"))))
                    .containsExactly("7");
            lake.assertSound();
        }
    }

    @Test
    void theLoserOfTwoBackfillsAddsNothing() throws Exception {
        try (LocalLake lake = new LocalLake(folder, topic("", "early"))) {
            lake.commit(20);
            lake.start(topic("", "early", "late"));
            AtomicBoolean overtaken = new AtomicBoolean();
            Backfill.Result loser = lake.upkeep().backfill("late", progress -> {
                if (progress.read() == progress.total() && !overtaken.getAndSet(true)) {
                    assertThat(lake.cli("backfill", "t", "late").success()).contains(": 20 messages");
                }
            });
            assertThat(loser.progress()).isEqualTo(new Backfill.Progress(20, 20, 0));
            assertTwins(lake);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"create _weir/topics/t/decisions", "moveAll", "create topics/t/commits"})
    void goesOnAfterACrashInItsCommit(String call) throws Exception {
        try (LocalLake lake = new LocalLake(folder, topic("", "early"))) {
            lake.commit(20);
            lake.start(topic("", "early", "late"));
            lake.fails = made -> made.startsWith(call);
            assertThatThrownBy(() -> lake.upkeep().backfill("late", progress -> {}))
                    .hasMessage("the store failed");
            lake.verify().success();

            lake.start(topic("", "early", "late"));
            lake.cli("backfill", "t", "late").success();
            assertTwins(lake);
        }
    }

    @Test
    void anOwnerThatWasReplacedCommitsNothing() throws Exception {
        try (LocalLake lake = new LocalLake(folder, topic("", "early"))) {
            lake.commit(20);
            lake.start(topic("", "early", "late"));
            TopicUpkeep old = lake.upkeep();
            assertThatThrownBy(() -> old.backfill("late", progress -> {
                        if (progress.read() == 0) {
                            lake.start(topic("", "early", "late"));
                        }
                    }))
                    .isInstanceOf(ReplacedException.class);
            assertThat(lake.files("views/late")).isEmpty();
            lake.assertSound();
        }
    }

    /** The same rows make the same files, byte for byte. */
    private static void assertTwins(LocalLake lake) throws Exception {
        for (String kind : List.of("views", "rejects")) {
            List<Path> early = lake.files(kind + "/early");
            assertThat(lake.files(kind + "/late")).isNotEmpty().hasSameSizeAs(early);
            for (Path file : early) {
                assertThat(Path.of(file.toString().replace("/early/", "/late/")))
                        .hasSameBinaryContentAs(file);
            }
        }
        lake.assertSound();
    }
}

package io.weir.tests.upkeep;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupStore;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.task.Pause;
import io.weir.sql.iceberg.IcebergTables;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.IcebergScan;
import io.weir.tests.support.MarkerSearch;
import io.weir.upkeep.TopicUpkeep;
import io.weir.upkeep.backfill.Backfill;
import io.weir.upkeep.erasure.Erasure;
import io.weir.upkeep.erasure.ErasureOrder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ErasureTest {
    private static final String ANN = "zz-ann@example.com";
    private static final String VIEWS =
            "views: {v: {columns: [{name: who, type: string}, {name: id, type: long}, {name: n, type: int}], csv: plain%s}}";

    @TempDir
    Path folder;

    private LocalLake lake;
    private String yaml;
    private int published;

    private void start(String settings, String ofView) throws IOException {
        yaml = "{partitions: 2, " + settings + VIEWS.formatted(ofView) + "}";
        lake = new LocalLake(folder, yaml);
        restart();
    }

    private void restart() throws IOException {
        lake.listener = new IcebergTables(lake.store);
        lake.start(yaml);
    }

    @AfterEach
    void stop() {
        lake.close();
    }

    /** One message of Ann's, whose id is 7, and three of others. */
    private void publish() throws Exception {
        for (String who : List.of(ANN, "bo", "cy", "di")) {
            lake.publish(
                    who,
                    "{\"who\":\"%s\",\"id\":%d,\"n\":%d,\"cc\":[{\"to\":\"%s\"}]}"
                            .formatted(who, who.equals(ANN) ? 7 : 8, published++, who));
        }
    }

    /** Ann has four messages: two in merged files, one in a first file, and one in the log. */
    private void fill() throws Exception {
        for (int commit = 0; commit < 3; commit++) {
            publish();
            lake.commit();
            if (commit == 1) {
                lake.upkeep().compact(() -> {});
            }
        }
        publish();
    }

    private void assertOnlyAnnIsGone() throws Exception {
        assertThat(MarkerSearch.holders(lake.store, ANN)).isEmpty();
        List<String> others = IntStream.range(0, published)
                .filter(n -> n % 4 != 0)
                .mapToObj(Integer::toString)
                .toList();
        assertThat(DuckDb.query("SELECT n FROM " + DuckDb.glob(lake.path("views"))))
                .containsExactlyInAnyOrderElementsOf(others);
        assertThat(DuckDb.query("SELECT n FROM read_csv('" + lake.path("csv") + "/**/*.csv')"))
                .containsExactlyInAnyOrderElementsOf(others);
        assertThat(new IcebergScan(folder.resolve("lake"), LocalLake.TOPIC, "v_v1").column("n"))
                .containsExactlyInAnyOrderElementsOf(others);
        assertThat(new Committed(lake.store, LocalLake.TOPIC).payloads()).hasSameSizeAs(others);
        lake.verify().success();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--key " + ANN,
                "--path $.who --value " + ANN,
                "--path $.cc[*].to --value nobody --value " + ANN,
                "--path $.id --value 7",
                "--column v.who --value " + ANN,
                "--column v.id --value 007"
            })
    void itCountsAndThenErasesWhatIsCommittedAndWhatIsNot(String criterion) throws Exception {
        start("", "");
        fill();
        List<String> before = MarkerSearch.holders(lake.store, ANN);

        assertThat(lake.erase(criterion.split(" ")).success())
                .contains(
                        "would erase 4 messages", "views/v/v1: 3 rows", "raw: 3 rows", "csv/v/v1: 3 rows", "add --yes")
                .doesNotContain(ANN);
        assertThat(MarkerSearch.holders(lake.store, ANN)).isEqualTo(before);
        assertThat(lake.erase((criterion + " --yes").split(" ")).success()).contains("erased 4 messages");

        assertOnlyAnnIsGone();
        assertThat(new Committed(lake.store, LocalLake.TOPIC)
                        .manifests().stream()
                                .map(Manifest::erased)
                                .filter(Objects::nonNull)
                                .mapToLong(Long::longValue)
                                .sum())
                .isEqualTo(4);
        assertThat(lake.erase(criterion.split(" ")).success()).contains("would erase 0 messages");
        lake.assertSound();
    }

    @ParameterizedTest
    @ValueSource(strings = {"outputs: [segments], ", "outputs: [], ", "retention: {segments: 1m}, "})
    void aKeyIsFoundInWhateverIsKept(String settings) throws Exception {
        start(settings, "");
        fill();
        lake.now = lake.now.plusSeconds(120);
        lake.upkeep().tidy();

        assertThat(lake.erase("--key", ANN, "--yes").success())
                .contains("erased 4 messages")
                .doesNotContain("out of reach");

        assertThat(MarkerSearch.holders(lake.store, ANN)).isEmpty();
        assertThat(DuckDb.query("SELECT n FROM " + DuckDb.glob(lake.path("views"))))
                .hasSize(12);
        lake.assertSound();
    }

    @Test
    void oneThatIsCutShortAnywhereIsFinishedByTheNextOwner() throws Exception {
        start("", "");
        fill();
        RowSet ann = new RowSet();
        lake.commit();
        new Committed(lake.store, LocalLake.TOPIC)
                .messages().stream()
                        .filter(message -> message.key().equals(ANN))
                        .forEach(message -> ann.add(message.partition(), message.offset(), 0));
        ErasureOrder.save(lake.store, LocalLake.TOPIC, lake.commits(), ann);
        int crashes = 0;
        for (boolean done = false; !done; crashes++) {
            restart();
            TopicUpkeep upkeep = lake.upkeep();
            upkeep.advanceErasures(() -> {});
            lake.commit();
            AtomicInteger writes = new AtomicInteger(crashes);
            lake.fails = call ->
                    call.matches("(put|create|move|delete|upload).*") ? writes.decrementAndGet() < 0 : writes.get() < 0;
            try {
                done = upkeep.advanceErasures(() -> {}) == Erasure.Stage.DONE;
            } catch (IOException | UncheckedIOException died) {
                assertThat(DuckDb.query("SELECT n FROM " + DuckDb.glob(lake.path("views"))))
                        .as("what a glob finds")
                        .doesNotHaveDuplicates();
            }
        }
        lake.fails = call -> false;

        assertThat(crashes).isGreaterThan(10);
        assertOnlyAnnIsGone();
        assertThat(new Committed(lake.store, LocalLake.TOPIC)
                        .manifests().stream()
                                .map(Manifest::erased)
                                .filter(Objects::nonNull)
                                .mapToLong(Long::longValue)
                                .sum())
                .isEqualTo(4);
    }

    @Test
    void aBackfillThatHasReadTheMessagesStartsOver() throws Exception {
        start("", "");
        fill();
        lake.commit();
        yaml = yaml.replace("csv: plain", "version: 2");
        restart();
        TopicUpkeep upkeep = lake.upkeepScheduler.upkeepOf(lake.owner);
        CountDownLatch hasRead = new CountDownLatch(1);
        long erasureBefore =
                lake.lake.decisions(LocalLake.TOPIC).last().orElseThrow().lastErasure();
        FutureTask<Backfill.Result> backfill = new FutureTask<>(() -> upkeep.backfill("v", progress -> {
            if (progress.read() == progress.total()) {
                hasRead.countDown();
                while (lake.lake.decisions(LocalLake.TOPIC).last().orElseThrow().lastErasure() == erasureBefore) {
                    Pause.millis(5);
                }
            }
        }));
        new Thread(backfill).start();
        hasRead.await();

        lake.erase("--key", ANN, "--yes").success();

        assertThat(backfill.get().failed()).isZero();
        assertThat(MarkerSearch.holders(lake.store, ANN)).isEmpty();
        assertThat(DuckDb.query("SELECT n FROM " + DuckDb.glob(lake.path("views/v/v2"))))
                .hasSize(12);
        lake.assertSound();
    }

    @Test
    void aRepairBringsNoneBackAndWhatItSetAsideGoes() throws Exception {
        start("", "");
        fill();
        lake.commit();
        Path harmed = lake.files("segments/" + lake.partitionOf(ANN)).get(0);
        Files.write(harmed, new byte[] {1}, StandardOpenOption.APPEND);
        lake.repair("--yes").success();
        restart();
        assertThat(lake.erase("--key", ANN, "--yes").success()).contains("deleted 1 file that repairs had set aside");

        for (Path file : Stream.concat(lake.files("segments").stream(), lake.files("views").stream())
                .toList()) {
            Files.delete(file);
        }
        assertThat(lake.repair("--yes").success()).doesNotContain("gone from");

        assertOnlyAnnIsGone();
    }

    @Test
    void aDamagedFileThatMayHoldThemStopsItBeforeItBegins() throws Exception {
        start("", "");
        fill();
        for (Path file : lake.files("views")) {
            Files.write(file, new byte[20]);
        }

        Cli erase = lake.erase("--key", ANN, "--yes");

        assertThat(erase.exitCode()).isOne();
        assertThat(erase.err()).contains("/views/v/v1/", "weir repair").doesNotContain(ANN);
    }

    @Test
    void itNamesWhatItCannotReachAndAColumnFindsRowsWhoseMessagesAreGone() throws Exception {
        start("retention: {segments: 1m, raw: 1m}, ", ", partition_by: [who]");
        fill();
        lake.commit();
        GroupStore.ofTopic(lake.store, LocalLake.TOPIC)
                .save(
                        lake.owner.epoch(),
                        new GroupState(
                                "g",
                                new GroupState.Policy(0, 1, "dead"),
                                Collections.nCopies(2, GroupState.Progress.at(0))));
        lake.now = lake.now.plusSeconds(120);
        lake.upkeep().tidy();

        assertThat(lake.erase("--key", ANN).success())
                .contains(
                        "would erase 0 messages", "no longer kept, in csv/v/v1, views/v/v1", "dead-letter topic dead");
        assertThat(lake.erase("--column", "v.who", "--value", ANN, "--yes").success())
                .contains("erased 4 messages", "names of partition folders of views/v/v1")
                .doesNotContain(ANN);
        assertThat(DuckDb.query("SELECT n FROM " + DuckDb.glob(lake.path("views"))))
                .hasSize(12);
        lake.assertSound();
    }

    @Test
    void aPathFindsARejectWhoseMessageIsGoneAndAWrongPathIsNamed() throws Exception {
        start("retention: {segments: 1m, raw: 1m}, ", "");
        lake.publish(ANN, "{\"who\":\"" + ANN + "\",\"n\":\"many\"}");
        lake.commit();
        lake.now = lake.now.plusSeconds(120);
        lake.upkeep().tidy();

        assertThat(lake.erase("--key", ANN).success()).contains("in rejects/v/v1; --path finds those");
        assertThat(lake.erase("--column", "v.who", "--value", ANN).success())
                .contains("1 that the view has rejected or filtered", "--path finds those");
        assertThat(lake.erase("--path", "$.whom", "--value", ANN).success()).contains("check the path");
        assertThat(lake.erase("--path", "$.who", "--value", ANN, "--yes").success())
                .contains("erased 1 message")
                .doesNotContain("out of reach");

        assertThat(MarkerSearch.holders(lake.store, ANN)).isEmpty();
    }

    @Test
    void icebergForgetsAMessageThatRetentionHasTakenAlready() throws Exception {
        start("retention: {segments: 1m, raw: 1m, views: 1m}, ", "");
        lake.publish("zz@x", "{\"who\":\"zz@x\"}");
        lake.commit();
        lake.now = lake.now.plusSeconds(120);
        lake.upkeep().tidy();
        assertThat(MarkerSearch.holders(lake.store, "zz@x")).anyMatch(path -> path.endsWith(".avro"));

        assertThat(lake.erase("--key", "zz@x", "--yes").success()).contains("erased 0 messages");

        assertThat(MarkerSearch.holders(lake.store, "zz@x")).isEmpty();
    }

    @Test
    void aViewThatFailsOnTheMessageLeavesNothingOfItInAManifest() throws Exception {
        start("", ", on_error: fail");
        lake.publish(ANN, "{\"n\":\"" + ANN + "\"}");
        lake.commit();

        lake.erase("--key", ANN, "--yes").success();

        assertThat(MarkerSearch.holders(lake.store, ANN)).isEmpty();
        assertThat(lake.upkeep().backfill("v", progress -> {}).failed()).isZero();
    }

    @Test
    void aHeldTopicIsRefusedAndOnceItIsMendedTheHoldKeepsNothing() throws Exception {
        start("", ", on_error: fail, required: true");
        lake.publish(ANN, "{\"n\":\"" + ANN + "\"}");
        lake.commit();
        assertThat(lake.erase("--key", ANN, "--yes").err())
                .contains("is held by its required view v")
                .doesNotContain(ANN);

        yaml = yaml.replace(", on_error: fail, required: true", "");
        restart();
        lake.erase("--key", ANN, "--yes").success();

        assertThat(MarkerSearch.holders(lake.store, ANN)).isEmpty();
    }

    @Test
    void aFileOfValuesIsReadAsPeopleSaveItAndLinesThatMatchNothingAreNamed() throws Exception {
        start("", "");
        fill();
        String text = "email\r\n\r\n " + ANN + " \r\nbo\r\nbo\r\n\"cy\"";
        for (byte[] bytes : List.of(
                text.getBytes(UTF_8), ("\ufeff" + text).getBytes(UTF_8), text.getBytes(StandardCharsets.UTF_16))) {
            Cli counted = lake.erase(
                    "--key",
                    "--from-file",
                    Files.write(folder.resolve("list.txt"), bytes).toString());

            assertThat(counted.success()).contains("would erase 8 messages");
            assertThat(counted.err()).contains("no message has 2 of the 4 values", "list.txt, line 1, 6;");
        }
        assertThat(lake.erase(
                                "--key",
                                "--from-file",
                                Files.write(folder.resolve("list.txt"), "bo\nZoë".getBytes(StandardCharsets.ISO_8859_1))
                                        .toString())
                        .err())
                .contains("list.txt, line 2: is not UTF-8");
        assertThat(lake.erase(
                                "--key",
                                "--from-file",
                                Files.writeString(folder.resolve("list.txt"), "bo\rcy\r")
                                        .toString())
                        .err())
                .contains("list.txt, line 1: has a tab or another control character");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--value SECRET|give one of --key, --path and --column",
                "--key a SECRET|unexpected argument after the topic",
                "--key --value SECRET|--value is for --path and --column",
                "--path $.who|give either --value VALUE or --from-file FILE",
                "--path who[ --value SECRET|bad path",
                "--column who --value SECRET|expected a column as VIEW.NAME",
                "--column w.who --value SECRET|the topic has no view w",
                "--column v.whom --value SECRET|did you mean",
                "--column v.id --value 1 --value SECRET|column id has the type long, and value 2 of those given is not of that type"
            })
    void aMistakeIsNamedWithoutTheValue(String arguments, String problem) throws Exception {
        start("", "");

        Cli erase = lake.erase(arguments.split(" "));

        assertThat(erase.exitCode()).isNotZero();
        assertThat(erase.out() + erase.err()).contains(problem).doesNotContain("SECRET");
    }
}

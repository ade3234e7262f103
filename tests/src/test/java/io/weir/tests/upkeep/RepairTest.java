package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.Lake;
import io.weir.lake.decision.Damage;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import io.weir.tests.support.Cli;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.Wait;
import io.weir.upkeep.repair.TableFormat;
import io.weir.upkeep.repair.TopicRepair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RepairTest {
    private static final String TOPIC =
            "{partitions: 2, views: {a: {columns: [{name: n, type: int}, {name: v, type: int}]}}}";

    private LocalLake lake;

    @BeforeEach
    void commitThreeTimes(@TempDir Path folder) throws Exception {
        lake = new LocalLake(folder, TOPIC);
        for (int commit = 0; commit < 3; commit++) {
            lake.commit(10);
        }
        lake.assertSound();
    }

    @AfterEach
    void close() {
        lake.close();
    }

    private static void flip(Path file, int position) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[Math.floorMod(position, bytes.length)] ^= 0x10;
        Files.write(file, bytes);
    }

    private Map<String, Integer> contents() throws IOException {
        Map<String, Integer> hashes = new TreeMap<>();
        for (String folder : List.of("topics", "_weir")) {
            for (Store.Entry file : lake.store.list(folder)) {
                hashes.put(
                        file.path(),
                        Arrays.hashCode(lake.store.read(file.path()).orElseThrow()));
            }
        }
        return hashes;
    }

    /** Returns what it said. */
    private String repair() throws IOException {
        assertThat(lake.verify().exitCode()).isEqualTo(1);
        Map<String, Integer> before = contents();
        assertThat(lake.repair().success()).contains("  would ").endsWith("repeat with --yes to repair\n");
        assertThat(contents()).isEqualTo(before);

        String said = lake.repair("--yes").success();

        assertThat(lake.verify().success()).endsWith("ok\n");
        assertThat(lake.repair("--yes").success()).isEqualTo("nothing to repair\n");
        return said;
    }

    private List<String> rows(String table) throws Exception {
        return DuckDb.query(
                "SELECT t::VARCHAR FROM " + DuckDb.glob(lake.path(table)) + " t ORDER BY _partition, _offset");
    }

    private List<String> subscribe(int messages) throws IOException {
        return lake.cli("subscribe", "t", "--from", "earliest", "--max", Integer.toString(messages))
                .success()
                .lines()
                .sorted()
                .toList();
    }

    private List<Damage> damage() throws IOException {
        return lake.lake.decisions("t").last().orElseThrow().damage();
    }

    @ParameterizedTest
    @CsvSource({"segments, flip", "segments, delete", "raw, flip", "views, delete", "views, cut", "rejects, flip"})
    void aDamagedFileComesBackWithTheSameRowsAndNothingIsDeleted(String kind, String harm) throws Exception {
        List<Object> before = List.of(rows("raw"), rows("views"), rows("rejects"), subscribe(30));
        Path file = lake.files(kind).get(1);
        switch (harm) {
            case "flip" -> flip(file, 30);
            case "cut" -> Files.write(file, new byte[5]);
            default -> Files.delete(file);
        }
        byte[] damaged = Files.exists(file) ? Files.readAllBytes(file) : null;

        assertThat(repair())
                .contains(file.getFileName() + ": ", "rebuild it from")
                .doesNotContain("gone from");

        assertThat(List.of(rows("raw"), rows("views"), rows("rejects"), subscribe(30)))
                .isEqualTo(before);
        lake.assertSound();
        assertThat(lake.listed("a")).containsExactlyInAnyOrderElementsOf(lake.files("views"));
        assertThat(lake.store.list(Layout.aside("t")))
                .filteredOn(aside -> aside.name().equals(file.getFileName().toString()))
                .map(aside -> lake.store.read(aside.path()).orElseThrow())
                .containsExactlyElementsOf(Stream.ofNullable(damaged).toList());
    }

    @Test
    void subscribersReadRawParquetInThePlaceOfADamagedSegmentAndLeaveWordOfIt() throws Exception {
        List<String> before = subscribe(30);
        flip(lake.files("segments").get(0), 30);
        Files.delete(lake.files("segments").get(4));

        assertThat(subscribe(30)).isEqualTo(before);

        Wait.until("both are noted", () -> damage().size() == 2);
        repair();
        assertThat(damage()).isEmpty();
    }

    @Test
    void whatIsGoneIsNamedAndBecomesBlanksThatEveryReaderPassesOver() throws Exception {
        Files.delete(lake.files("segments").get(1));
        Files.delete(lake.files("raw").get(1));

        assertThat(repair()).contains("gone from the topic: offsets 5 to 9 of partition 0");

        assertThat(subscribe(25)).hasSize(25).doesNotContain("");
        assertThat(rows("raw")).hasSize(25);
        assertThat(rows("views")).hasSize(24);
        lake.start(TOPIC.replace("{a:", "{b: {columns: [{name: n, type: int}]}, a:"));
        assertThat(lake.cli("backfill", "t", "b").success()).contains(": 30 messages");
        assertThat(rows("views/b")).hasSize(25);
        lake.verify().success();
    }

    @Test
    void aSegmentWithNoRawParquetKeepsAllThatIsSoundOfIt() throws Exception {
        lake.start("{partitions: 2, outputs: []}");
        lake.commit(10);
        List<String> before = subscribe(40);
        flip(
                lake.folder
                        .resolve("lake")
                        .resolve(lake.store
                                .list("_weir/topics/t/segments")
                                .get(0)
                                .path()),
                -15);

        assertThat(repair())
                .contains("has a damaged index", "what is sound of the segment")
                .doesNotContain("gone from");

        assertThat(subscribe(40)).isEqualTo(before);
    }

    @Test
    void aViewIsRebuiltAsItWasThoughItHasGainedAColumnThatWouldRejectItsRows() throws Exception {
        List<String> before = rows("views");
        lake.start(TOPIC.replace("]}}}", ", {name: w, type: \"list<int>\", path: $.n}]}}}"));
        Files.delete(lake.files("views").get(1));

        repair();

        assertThat(rows("views")).isEqualTo(before);
    }

    @Test
    void rewrittenFilesExpireLikeOthers() throws Exception {
        flip(lake.files("views").get(0), 30);
        flip(lake.files("segments").get(0), 30);
        repair();
        flip(lake.files("views").get(0), 30);
        repair();

        assertThat(lake.listed("a")).containsExactlyInAnyOrderElementsOf(lake.files("views"));

        lake.upkeep().dropFiles();
        assertThat(lake.files("views")).isEmpty();
        assertThat(lake.files("segments")).isEmpty();
        lake.assertSound();
    }

    @Test
    void straysManifestsAndIcebergAreSetRight() throws Exception {
        Files.copy(lake.files("views").get(0), lake.path("views/a/v1/copy.parquet"));
        lake.store.put("topics/other/raw/x.parquet", new byte[1]);
        Files.delete(lake.files("commits").get(1));
        for (Path list : lake.files("iceberg/a_v1/manifests")) {
            Files.write(list, new byte[3]);
        }

        assertThat(repair())
                .contains(
                        "copy.parquet: is a stray",
                        "write it again from its decision",
                        "iceberg/a_v1: cannot be read",
                        "topics/other");

        lake.assertSound();
    }

    @Test
    void aManifestThatNoDecisionStillHoldsMustBeRestoredAndItsFilesAreNotTouched() throws Exception {
        lake.lake.decisions("t").emptyAllBut(2);
        Files.delete(lake.files("commits").get(0));

        Cli repair = lake.repair("--yes");

        assertThat(repair.exitCode()).isEqualTo(1);
        assertThat(repair.out()).contains("00001.json: is missing", "cannot be repaired: restore it");
        assertThat(rows("raw")).hasSize(30);
    }

    @Test
    void aTopicThatHasLostItsPrivateFolderStaysClosedUntilARepairAndThenGoesOnFromItsManifests() throws Exception {
        FileUtils.deleteDirectory(lake.folder.resolve("lake/_weir").toFile());

        assertThatThrownBy(() -> lake.start(TOPIC)).hasMessageContaining("is missing, and manifest 1 comes after it");
        assertThat(repair()).contains("rebuild the topic's state from commit 3").doesNotContain("gone from");

        lake.start(TOPIC);
        lake.commit(10);
        assertThat(new Committed(lake.store, "t").payloads()).hasSize(40).doesNotHaveDuplicates();
    }

    @Test
    void manifestsLeftFromAnotherLakeCloseTheTopicAndAreSetAside() throws Exception {
        FileUtils.deleteDirectory(lake.folder.resolve("lake/_weir").toFile());
        FileUtils.deleteDirectory(lake.path("iceberg").toFile());
        Files.delete(lake.files("commits").get(0));
        lake.start(TOPIC);
        lake.commit(4);
        lake.commit(6);

        assertThatThrownBy(() -> lake.start(TOPIC)).hasMessageContaining("is missing, and manifest 2 comes after it");
        repair();

        lake.start(TOPIC);
        lake.commit(2);
        assertThat(new Committed(lake.store, "t").payloads()).hasSize(12).doesNotHaveDuplicates();
        assertThat(rows("raw")).hasSize(12);
    }

    @Test
    void aDecidedCommitThatHasLostItsStagedFilesIsMadeAgainFromTheLog() throws Exception {
        lake.fails = call -> call.startsWith("moveAll");
        lake.commit(10);
        lake.store.deleteAll(lake.store.list(Staging.folder("t")).stream()
                .map(Store.Entry::path)
                .toList());

        assertThatThrownBy(() -> lake.start(TOPIC)).isInstanceOf(CorruptLakeException.class);
        assertThat(repair()).doesNotContain("gone from");

        lake.start(TOPIC);
        lake.commit(2);
        assertThat(new Committed(lake.store, "t").payloads()).hasSize(42).doesNotHaveDuplicates();
        lake.assertSound();
    }

    @Test
    void aCommitBesideTheRebuildingOfALostDecisionIsKept() throws Exception {
        lake.store.delete(lake.lake
                .decisions("t")
                .chain()
                .path(lake.lake.decisions("t").last().orElseThrow().number()));
        List<String> said = new ArrayList<>();

        new TopicRepair(
                        new Lake(lake.store),
                        "t",
                        TableFormat.parquet(() -> 1 << 20),
                        new TopicRepair.Metadata((store, topic, faults) -> {}, topic -> {}),
                        lake.clock,
                        true,
                        line -> {
                            if (said.add(line) && said.size() == 1) {
                                assertThatCode(() -> lake.commit(4)).doesNotThrowAnyException();
                            }
                        })
                .run();

        assertThat(said)
                .anyMatch(line -> line.contains("rebuild the topic's state"))
                .noneMatch(line -> line.contains("gone from"));
        assertThat(new Committed(lake.store, "t").payloads()).hasSize(34).doesNotHaveDuplicates();
        lake.verify().success();
    }
}

package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.error.Fault;
import io.weir.sql.iceberg.IcebergAudit;
import io.weir.tests.support.Cli;
import io.weir.upkeep.audit.LakeAudit;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VerifyTest {
    private static final String TOPIC = "{partitions: 2, views: {a: {columns: [{name: v, type: int}]}}}";
    private static final String SECOND = "commits/00000000000000000002.json";

    private LocalLake lake;

    @BeforeEach
    void commitThreeTimes(@TempDir Path folder) throws Exception {
        lake = new LocalLake(folder, TOPIC);
        for (int commit = 0; commit < 3; commit++) {
            lake.commit(10);
        }
    }

    @AfterEach
    void close() {
        lake.close();
    }

    @Test
    void passesASoundLake() throws Exception {
        Files.writeString(lake.path("raw/.DS_Store"), "a file browser was here");
        assertThat(lake.verify().success())
                .startsWith("topic t: checked 3 commits, 30 messages, 24 files, ")
                .endsWith("\nok\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"segments", "raw", "views", "rejects"})
    void findsAFlippedByteAnywhereInAFile(String kind) throws Exception {
        Path file = lake.files(kind).get(1);
        byte[] bytes = Files.readAllBytes(file);
        for (int position = bytes.length - 1; position >= 0; position -= bytes.length / 8) {
            bytes[position] ^= 0x40;
            Files.write(file, bytes);
            assertThat(new LakeAudit(lake.store, IcebergAudit::run).faults())
                    .extracting(Fault::path)
                    .containsExactly(inLake(file));
            bytes[position] ^= 0x40;
        }
        assertFault(inLake(file) + ": ");
    }

    @Test
    void findsDamageInAPrivateSegment() throws Exception {
        lake.start("{partitions: 2, outputs: []}");
        lake.commit(10);
        lake.verify().success();
        String path = lake.store.list("_weir/topics/t/segments").get(0).path();
        byte[] bytes = lake.store.read(path).orElseThrow();
        bytes[20] ^= 1;
        lake.store.put(path, bytes);
        assertFault(path + ": is damaged at offset");
    }

    @Test
    void findsAMissingFileAndAShortOne() throws Exception {
        List<Path> files = lake.files("views");
        Files.delete(files.get(0));
        Files.write(files.get(1), new byte[3]);
        assertFault(inLake(files.get(0)) + ": is missing; commit 1 added it, and none retires it");
        assertFault(inLake(files.get(1)) + ": has 3 bytes, and commit 2 gives");
    }

    @Test
    void findsAMissingManifestAndTheGapThatItLeaves() throws Exception {
        Files.delete(lake.path(SECOND));
        assertFault(SECOND + ": is missing");
        assertFault("3.json: leaves a gap: offsets 5 to 9 of partition 1 are in no segment");
    }

    @Test
    void findsALostLastManifestAndDamageToIceberg() throws Exception {
        lake.assertSound();
        Path last = lake.path(SECOND.replace('2', '3'));
        String manifest = Files.readString(last);
        Files.delete(last);
        assertFault("3.json: is missing, and an Iceberg table was made from it");

        Files.writeString(last, manifest.replace("\"rows\":4", "\"rows\":5"));
        assertFault("topics/t/iceberg/a_v1: lacks views/a/v1/0-");
        assertFault("topics/t/iceberg/a_v1: has views/a/v1/0-");

        Files.writeString(last, manifest);
        for (Path list : lake.files("iceberg/messages/manifests")) {
            Files.delete(list);
        }
        assertFault("topics/t/iceberg/messages: cannot be read as an Iceberg table");
    }

    @Test
    void findsAStrayFile() throws Exception {
        Files.copy(lake.files("views").get(0), lake.path("views/a/v1/copy.parquet"));
        assertFault("topics/t/views/a/v1/copy.parquet: is a stray file");
        lake.store.put("topics/other/raw/x.parquet", new byte[1]);
        assertFault("topics/other: holds files, and is no topic that the lake defines");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    "filtered":0 | "filtered":1 | kept, filtered, rejected and failed add up to 6, and not to 5
                    "rows":4     | "rows":7     | has 4 rows, and commit 2 gives 7
                    "rows":4     | "rows":3     | 4 messages are kept, and its files have 3 rows
                    "rows":1     | "rows":2     | 1 messages are rejected, and its rejects have 2 rows
                    "messages":5 | "messages":6 | counts 6 messages for offsets 5 to 9 of partition 0
                    [10,10]      | [10,9]       | goes back over offsets 9 to 9 of partition 1
                    "commit":2   | "commit":7   | calls itself commit 7
                    "segments"   | "segmentz"   | 2.json: is damaged
                    "segments":  | "segments"   | 2.json: is damaged
                    """)
    void findsAManifestThatDoesNotAddUp(String right, String wrong, String fault) throws Exception {
        Files.writeString(lake.path(SECOND), Files.readString(lake.path(SECOND)).replace(right, wrong));
        assertFault(fault);
    }

    @ParameterizedTest
    @ValueSource(strings = {"moveAll", "create topics/t/commits"})
    void passesAfterACrashBetweenADecisionAndItsManifest(String call) throws Exception {
        lake.fails = made -> made.startsWith(call);
        lake.commit(10);
        Cli verify = lake.verify();
        assertThat(verify.success()).contains("checked 3 commits");
        assertThat(verify.err()).contains("commit 4 is decided and has no manifest yet");
        lake.start(TOPIC);
        assertThat(lake.verify().success()).contains("checked 4 commits");
    }

    @Test
    void refusesWhatIsNotThere() throws Exception {
        assertThat(Cli.inProcess("", "verify", "nope", "-c", lake.config().toString()))
                .isEqualTo(new Cli(2, "", "weir: the lake has no topic nope\n"));
        Files.writeString(lake.config(), "lake: ./elsewhere");
        assertThat(lake.verify().err()).contains("there is no lake at");
    }

    private String inLake(Path file) {
        return lake.folder.resolve("lake").relativize(file).toString();
    }

    private void assertFault(String words) {
        Cli verify = lake.verify();
        assertThat(verify.out()).contains(words);
        assertThat(verify.exitCode()).isEqualTo(1);
    }
}

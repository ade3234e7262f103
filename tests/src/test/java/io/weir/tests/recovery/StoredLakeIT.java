package io.weir.tests.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.resend.ProducerReceipts;
import io.weir.lake.resend.ReceiptFiles;
import io.weir.lake.store.FolderStore;
import io.weir.sql.iceberg.IcebergAudit;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.WeirProcess;
import io.weir.upkeep.audit.LakeAudit;
import io.weir.upkeep.audit.StateAudit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Opens a lake of each format, which must never be written again. Each one's job was killed with
 * messages 1 to 3 committed, message 4 only in the log, and a group that had acknowledged the first two.
 */
class StoredLakeIT {
    @Test
    void everythingInFormat1IsStillThere(@TempDir Path folder) throws Exception {
        unpack("format-1.zip", folder);
        assertThat(Committed.in(folder.resolve("lake"), "orders").payloads()).hasSize(3);

        // Not through the job, which would have forgotten these receipts by now.
        Lake lake = new Lake(new FolderStore(folder.resolve("lake")));
        Decision last = lake.decisions("orders").last().orElseThrow();
        ProducerReceipts producers = new ReceiptFiles(lake.store(), "orders").load(last.receipts());
        producers.addAll(lake.log("orders")
                .reader(last.logs(), 1)
                .read(2, lake.log("orders").charge())
                .get(0)
                .receipts());
        assertThat(producers.nextSequence("request:committed")).hasValue(3);
        assertThat(producers.nextSequence("request:logged")).hasValue(1);

        try (WeirProcess weir = WeirProcess.run(folder, "commit_interval: 200ms")) {
            assertThat(weir.cli("", "subscribe", "orders", "--group", "g", "--max", "2")
                            .success())
                    .isEqualTo("{\"n\":\"x\"}\n{\"n\":4}\n");
            assertThat(weir.terminate()).isZero();

            Committed committed = Committed.in(weir.lake(), "orders");
            assertThat(committed.messages().get(0))
                    .isEqualTo(new Committed.Stored(0, 0, "k", Map.of("h", "v"), "{\"n\":1}"));
            committed.assertFilesAreExactlyThoseListed();
            assertThat(DuckDb.query(
                            "SELECT n FROM " + DuckDb.glob(weir.lake().resolve("topics/orders/views")) + " ORDER BY n"))
                    .containsExactly("1", "2", "4");
        }
    }

    /** It has merged files, a summary, a floor and a run of keys, and has deleted what they replace. */
    @Test
    void everythingInFormat2IsStillThere(@TempDir Path folder) throws Exception {
        unpack("format-2.zip", folder);
        Lake lake = new Lake(new FolderStore(folder.resolve("lake")));
        Decision last = lake.decisions("orders").last().orElseThrow();
        assertThat(last.keys()).hasSize(1);
        assertThat(StateAudit.ofReceipts(lake, "orders", last)).isEmpty();

        try (WeirProcess weir = WeirProcess.run(folder, "commit_interval: 200ms")) {
            assertThat(weir.cli("", "subscribe", "orders", "--group", "g", "--max", "2")
                            .success())
                    .isEqualTo("{\"n\":\"x\"}\n{\"n\":4}\n");
            assertThat(weir.terminate()).isZero();

            assertThat(Committed.in(weir.lake(), "orders").messages())
                    .hasSize(4)
                    .startsWith(new Committed.Stored(0, 0, "k", Map.of("h", "v"), "{\"n\":1}"));
            assertThat(new LakeAudit(lake.store(), IcebergAudit::run).faults()).isEmpty();
            assertThat(DuckDb.query(
                            "SELECT n FROM " + DuckDb.glob(weir.lake().resolve("topics/orders/views")) + " ORDER BY n"))
                    .containsExactly("1", "2", "4");
        }
    }

    /** Its log is shared with the topic "held", whose first message was moved out of an earlier one. */
    @Test
    void everythingInFormat3IsStillThere(@TempDir Path folder) throws Exception {
        unpack("format-3.zip", folder);

        try (WeirProcess weir = WeirProcess.run(folder, "commit_interval: 200ms")) {
            assertThat(weir.cli("", "subscribe", "orders", "--group", "g", "--max", "2")
                            .success())
                    .isEqualTo("{\"n\":3}\n{\"n\":4}\n");
            assertThat(weir.cli("", "subscribe", "held", "--from", "earliest", "--max", "2")
                            .success())
                    .isEqualTo("{\"n\":\"x\"}\n{\"n\":\"y\"}\n");
            assertThat(weir.terminate()).isZero();
            assertThat(Committed.in(weir.lake(), "orders").messages()).hasSize(4);
        }
    }

    private static void unpack(String name, Path folder) throws IOException {
        try (ZipInputStream zip = new ZipInputStream(StoredLakeIT.class.getResourceAsStream(name))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Path file = folder.resolve(entry.getName());
                Files.createDirectories(file.getParent());
                Files.copy(zip, file);
            }
        }
    }
}

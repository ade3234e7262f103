package io.weir.tests.upkeep;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Store;
import io.weir.tests.support.Committed;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands and the rounds of retention, in a real job. The rules are tested beside this, under a moved clock. */
class UpkeepIT {
    @Test
    void anIdleTopicExpiresAndItsRawMessagesStillBackfill(@TempDir Path folder) throws Exception {
        try (LocalLake earlier = new LocalLake(folder, "{partitions: 1}")) {
            earlier.now = Instant.now().minus(Duration.ofDays(2));
            earlier.commit(10);
        }
        String yaml = """
                topics:
                  t: {partitions: 1, retention: {segments: 1d}, views: {a: {columns: [{name: n, type: long}]}}}
                """;
        try (WeirProcess weir = WeirProcess.run(folder, yaml)) {
            Store store = new FolderStore(weir.lake());
            Wait.until(
                    "the segment is gone", () -> store.list("topics/t/segments").isEmpty());
            assertThat(weir.cli("", "backfill", "t", "a").success()).contains(": 10 messages");
            assertThat(weir.cli("", "backfill", "nope", "a").err()).contains("there is no topic nope");
            Committed.in(weir.lake(), "t").assertFilesAreExactlyThoseListed();
            assertThat(weir.cli("", "drop", "topic", "t").success()).contains(": 2 files");
            Committed.in(weir.lake(), "t").assertFilesAreExactlyThoseListed();
        }
    }
}

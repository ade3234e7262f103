package io.weir.tests.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.tests.support.Cli;
import io.weir.tests.support.Ports;
import io.weir.tests.support.Programs;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class KafkaConformanceIT {
    /** The steps whose answers differ, each with words from the difference in the manual. */
    private static final Map<String, String> DIFFERENCES = Map.ofEntries(
            Map.entry("create with three replicas", "Any replication factor"),
            Map.entry("create with the log's time", "`LogAppendTime`"),
            Map.entry("create in another case", "differ only in case"),
            Map.entry("metadata that creates", "in the same answer"),
            Map.entry("produce with no key to a compacted topic", "keeps every record"),
            Map.entry("produce far in the future", "Any timestamp is taken"),
            Map.entry("other data under the same numbers", "Other keys or values under"),
            Map.entry("a coordinator of transactions", "Transactions"),
            Map.entry("fetch from the middle of a batch", "from the first one at or after the offset"),
            Map.entry("fetch to open a session", "no fetch sessions"));

    @Test
    void answersAsKafkaDoesButForWhatTheManualLists(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder)
            throws Exception {
        int port = Ports.free();
        Process broker = KafkaPrograms.broker(folder, port);
        try (WeirProcess weir =
                new WeirProcess(folder.resolve("weir"), "run", "").withKafka().start()) {
            try (Admin admin = new KafkaClients("127.0.0.1:" + port).admin()) {
                Wait.until(
                        "Kafka is ready",
                        () -> !admin.describeCluster().nodes().get().isEmpty());
            }
            Map<String, String> theirs = RequestScript.run("127.0.0.1:" + port);
            Map<String, String> ours = RequestScript.run(weir.kafka());

            String manual = Files.readString(Cli.ROOT.resolve("docs/kafka.md"));
            SoftAssertions.assertSoftly(softly -> theirs.forEach((step, answer) -> {
                if (DIFFERENCES.containsKey(step)) {
                    softly.assertThat(ours.get(step)).as(step).isNotEqualTo(answer);
                    softly.assertThat(manual.contains(DIFFERENCES.get(step)))
                            .as("the manual explains: " + step)
                            .isTrue();
                } else {
                    softly.assertThat(ours.get(step)).as(step).isEqualTo(answer);
                }
            }));
            assertThat(theirs).containsKeys(DIFFERENCES.keySet().toArray(String[]::new));
            System.out.printf("%d steps, of which %d differ%n", theirs.size(), DIFFERENCES.size());
        } finally {
            Programs.kill(broker);
        }
    }
}

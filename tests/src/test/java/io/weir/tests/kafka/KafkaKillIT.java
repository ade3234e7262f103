package io.weir.tests.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.api.WeirClient;
import io.weir.tests.support.Committed;
import io.weir.tests.support.DuckDb;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class KafkaKillIT {
    private static final int KILLS = 10;

    @Test
    void nothingAcknowledgedIsLostDoubledOrReordered(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder)
            throws Exception {
        String config = "commit_interval: 1s\ntopics:\n  verified: " + VerifiedTraffic.TOPIC_YAML;
        try (WeirProcess weir =
                        new WeirProcess(folder, "run", config).withKafka().start();
                VerifiedTraffic traffic = new VerifiedTraffic(
                        folder.resolve("clients"), new KafkaClients(weir.kafka()), "verified", 300)) {
            Random random = new Random(1);
            for (int kill = 0; kill < KILLS; kill++) {
                traffic.awaitFlow();
                if (kill % 3 == 1) {
                    traffic.replaceConsumer(kill == 4);
                }
                Thread.sleep(random.nextInt(700));
                weir.kill();
                weir.start();
            }
            traffic.awaitFlow();
            List<String> log = traffic.finish();
            try (WeirClient client = weir.client()) {
                client.awaitCommit("verified");
            }

            assertThat(DuckDb.query("SELECT concat_ws(' ', _partition, _offset, n) FROM "
                            + DuckDb.glob(weir.lake().resolve("topics/verified/views"))
                            + " ORDER BY _partition, _offset"))
                    .isEqualTo(log);
            Committed.in(weir.lake(), "verified").assertFilesAreExactlyThoseListed();
        }
    }
}

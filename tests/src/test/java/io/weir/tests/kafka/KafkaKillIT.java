package io.weir.tests.kafka;

import io.weir.lake.store.FolderStore;
import io.weir.tests.support.Committed;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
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
            traffic.finish(new FolderStore(weir.lake()));
            Committed.in(weir.lake(), "verified").assertFilesAreExactlyThoseListed();
        }
    }
}

package io.weir.tests.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.tests.support.Committed;
import io.weir.tests.support.Load;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** It needs no other program, but the ordinary run has no time for another process. */
@Tag("engines")
class VanishedLakeIT {
    @Test
    void nothingIsAcknowledgedOrWrittenWhileTheLakeIsAwayAndAllGoesOnWhenItIsBack(@TempDir Path folder)
            throws Exception {
        try (WeirProcess weir = WeirProcess.run(folder, "commit_interval: 200ms");
                Load load = new Load(weir.client(), "load", 2, Duration.ofMillis(20))) {
            load.awaitMoreAcks(2000);
            weir.cli("{}", "publish", "other", "--wait").success();

            Path away = Files.move(weir.lake(), folder.resolve("away"));

            for (String topic : List.of("other", "new")) {
                HttpResponse<String> refused = weir.post(topic, "{}");
                assertThat(refused.statusCode()).isEqualTo(503);
                assertThat(refused.body()).contains("has vanished or been replaced");
            }
            Wait.until("the operator is told", () -> weir.err().contains("has vanished or been replaced"));
            assertThat(weir.lake()).doesNotExist();

            Files.move(away, weir.lake());
            load.awaitMoreAcks(2000);
            load.finish();
            assertThat(weir.terminate()).isZero();
            Committed committed = Committed.in(weir.lake(), "load");
            load.assertEachIsOnceAndInOrder(committed);
            committed.assertFilesAreExactlyThoseListed();
        }
    }
}

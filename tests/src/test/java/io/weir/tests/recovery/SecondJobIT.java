package io.weir.tests.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.tests.support.Committed;
import io.weir.tests.support.Load;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class SecondJobIT {
    @Test
    void theEarlierOfTwoJobsStopsForGoodAndNothingIsLost(@TempDir Path folder) throws Exception {
        String config = "lake: " + folder.resolve("lake") + "\ncommit_interval: 300ms";
        try (WeirProcess first = WeirProcess.run(folder.resolve("first"), config);
                WeirProcess second = new WeirProcess(folder.resolve("second"), "run", config);
                WeirProcess agent = new WeirProcess(folder.resolve("agent"), "agent", config).start();
                Load load = new Load(agent.client(), "load", 2, Duration.ofMillis(20))) {
            load.awaitMoreAcks(2000);
            second.start();

            assertThat(first.awaitExit()).isEqualTo(1);
            assertThat(first.err())
                    .contains("another Weir job", "stops for good")
                    .doesNotContain("Exception");
            load.awaitMoreAcks(2000);
            load.finish();
            assertThat(second.terminate()).isZero();
            Committed committed = Committed.in(folder.resolve("lake"), "load");
            load.assertEachIsOnceAndInOrder(committed);
            committed.assertFilesAreExactlyThoseListed();
        }
    }
}

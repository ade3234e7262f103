package io.weir.tests.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.tests.support.Committed;
import io.weir.tests.support.Load;
import io.weir.tests.support.SlowUpload;
import io.weir.tests.support.Wait;
import io.weir.tests.support.WeirProcess;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("engines")
class StopIT {
    /** More than Iceberg keeps snapshots, so that each commit expires one. */
    private static final int COMMITS = 65;

    @Test
    void aStopStraightAfterLoadAnswersWhatIsUnderWayAndLogsNoFailure(@TempDir Path folder) throws Exception {
        try (WeirProcess weir = WeirProcess.run(folder, "commit_interval: 200ms");
                Load load = new Load(weir.client(), "load", 1, Duration.ofMillis(50))) {
            Wait.until(
                    "snapshots expire",
                    Duration.ofSeconds(1),
                    () -> Committed.in(weir.lake(), "load").manifests().size() > COMMITS);
            try (SlowUpload upload = SlowUpload.underWay(weir, "slow")) {
                load.finish();

                weir.signalStop();

                Wait.until("it drains", () -> weir.get("/healthz").statusCode() == 503);
                assertThat(weir.post("load", "{}").statusCode()).isEqualTo(503);
                assertThat(upload.finish()).contains(" 200 ");
            }
            assertThat(weir.awaitExit()).isZero();

            assertThat(weir.log()).contains("to RUNNING").doesNotContain("FAILED", "\tat ");
            assertThat(weir.err()).doesNotContain("Iceberg");
            assertThat(Committed.in(weir.lake(), "slow").payloads()).containsExactly("{\"s\":\"slow\"}");
            Committed committed = Committed.in(weir.lake(), "load");
            load.assertEachIsOnceAndInOrder(committed);
            committed.assertFilesAreExactlyThoseListed();
        }
    }
}

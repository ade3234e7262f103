package io.weir.sinks.lake;

import io.weir.connector.SharedResource;
import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.commit.ShareWorker;
import io.weir.lake.run.Runs;
import java.io.Serializable;
import java.time.Duration;

/** What the lake sink's tasks are given at submission. */
public record SinkSettings(
        Runs.Run run,
        SharedResource<Lake> lake,
        Listeners listeners,
        ShareWorker.Factory workers,
        Limits limits,
        Duration resendWindow)
        implements Serializable {
    /** Makes the committer's listener, on the machine where it runs. */
    public interface Listeners extends Serializable {
        CommitListener create(Lake lake);
    }
}

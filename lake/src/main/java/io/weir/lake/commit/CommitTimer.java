package io.weir.lake.commit;

import io.weir.lake.metrics.Meters;
import io.weir.lake.task.RetriedTask;
import java.io.IOException;

/** Measures one topic's rounds of committing, which never overlap. A round that finds nothing to do is not counted. */
final class CommitTimer {
    private final Meters.Topic meters;
    private boolean finished;

    CommitTimer(Meters.Topic meters) {
        this.meters = meters;
    }

    /** The running round has finished a decision. */
    void finished() {
        finished = true;
    }

    void time(RetriedTask.Work round) throws IOException {
        long started = System.nanoTime();
        finished = false;
        try {
            round.run();
        } catch (IOException e) {
            meters.commitFailed(e);
            throw e;
        }
        if (finished) {
            meters.committed(started);
        }
    }
}

package io.weir.lake.task;

import java.time.Duration;

/** Runs each task on the caller's thread. One for later runs at once, or never. */
public record InlineScheduler(boolean runsDelayed) implements Scheduler {
    @Override
    public void execute(Runnable task) {
        task.run();
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        if (runsDelayed) {
            task.run();
        }
    }
}

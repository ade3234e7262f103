package io.weir.lake.task;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Runs so many tasks at once, and the rest in turn. The JDK's fixed pool would start all its threads, however few tasks overlap. */
final class BoundedScheduler implements Scheduler {
    private final Scheduler threads;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int free;

    BoundedScheduler(Scheduler threads, int count) {
        this.threads = threads;
        this.free = count;
    }

    @Override
    public void execute(Runnable task) {
        synchronized (this) {
            if (free == 0) {
                waiting.add(task);
                return;
            }
            free--;
        }
        threads.execute(() -> runFrom(task));
    }

    private void runFrom(Runnable first) {
        Runnable task = first;
        try {
            for (; task != null; task = next()) {
                task.run();
                // An interrupt was meant for that task alone.
                boolean unused = Thread.interrupted();
            }
        } finally {
            Runnable afterFailure = task == null ? null : next();
            if (afterFailure != null) {
                threads.execute(() -> runFrom(afterFailure));
            }
        }
    }

    private synchronized @Nullable Runnable next() {
        free += waiting.isEmpty() ? 1 : 0;
        return waiting.poll();
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        threads.schedule(delay, () -> execute(task));
    }
}

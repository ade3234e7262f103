package io.weir.lake.task;

import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs each task once, even if no thread can be started just now. Callers mark their work as begun before they hand it
 * over, so a task that was dropped would leave them busy for ever.
 */
final class PoolScheduler implements Scheduler {
    private static final Duration PAUSE = Duration.ofMillis(100);

    /** Of all pools, which on a cluster are those of one job, as each job has its own classes. */
    private static final AtomicInteger UNFINISHED = new AtomicInteger();

    private final Executor pool;

    PoolScheduler(Executor pool) {
        this.pool = pool;
        // Starts the JVM's timer thread now, as it is needed just when no thread can be had.
        CompletableFuture.delayedExecutor(0, TimeUnit.SECONDS, Runnable::run).execute(() -> {});
    }

    @Override
    public void execute(Runnable task) {
        // A pool that fails to start a thread may have queued the task all the same.
        AtomicBoolean begun = new AtomicBoolean();
        UNFINISHED.incrementAndGet();
        offer(() -> {
            if (!begun.getAndSet(true)) {
                try {
                    task.run();
                } finally {
                    UNFINISHED.decrementAndGet();
                }
            }
        });
    }

    static boolean awaitIdle(Duration limit) {
        long start = System.nanoTime();
        // Flink interrupts a task that it cancels, which is just when this is needed.
        boolean interrupted = false;
        while (UNFINISHED.get() > 0 && System.nanoTime() - start < limit.toNanos()) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return UNFINISHED.get() == 0;
    }

    private void offer(Runnable task) {
        try {
            pool.execute(task);
        } catch (OutOfMemoryError e) {
            later(PAUSE, () -> offer(task));
            OperatorLog.warn("cannot start a thread: " + FailureText.of(e) + "; will keep trying");
        }
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        later(delay, () -> execute(task));
    }

    private static void later(Duration delay, Runnable quick) {
        CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS, Runnable::run)
                .execute(quick);
    }
}

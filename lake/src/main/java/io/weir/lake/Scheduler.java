package io.weir.lake;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs the lake's background work, which blocks on the store. A simulation gives one that runs it step by step. */
public interface Scheduler extends Executor {
    void schedule(Duration delay, Runnable task);

    /** Daemon threads that end when idle. Its users bound their number, to a few for each topic. */
    static Scheduler threads(String name) {
        AtomicInteger count = new AtomicInteger();
        Executor pool = Executors.newCachedThreadPool(task -> {
            Thread thread = new Thread(task, name + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        });
        return new Scheduler() {
            @Override
            public void execute(Runnable task) {
                pool.execute(task);
            }

            @Override
            public void schedule(Duration delay, Runnable task) {
                CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS, pool)
                        .execute(task);
            }
        };
    }

    /** The pause after some failures in a row: 50 ms, doubling up to 2 s. */
    static Duration backOff(int failures) {
        return Duration.ofMillis(Math.min(2000, 25L << Math.min(failures, 8)));
    }
}

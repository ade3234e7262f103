package io.weir.lake.task;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs the lake's background work, which blocks on the store. A simulation gives one that runs it step by step. */
public interface Scheduler extends Executor {
    void schedule(Duration delay, Runnable task);

    /** A share of this one that runs so many tasks at once, and the rest in turn. */
    default Scheduler atMost(int count) {
        return new BoundedScheduler(this, count);
    }

    /** Daemon threads that end when idle. Its users bound their number. */
    static Scheduler threads(String name) {
        return new PoolScheduler(new ThreadPoolExecutor(
                0, Integer.MAX_VALUE, 5, TimeUnit.SECONDS, new SynchronousQueue<>(), daemons(name)));
    }

    /** At most so many daemon threads, which end when idle. Its users bound the number of tasks that wait. */
    static Scheduler threads(String name, int count) {
        return threads(name).atMost(count);
    }

    /** Waits until no {@link #threads} have work, apart from what is due later. Returns whether that came in time. */
    static boolean awaitIdle(Duration limit) {
        return PoolScheduler.awaitIdle(limit);
    }

    /**
     * Makes numbered daemon threads. Each is given Weir's class loader, because it may be started by the JVM's one timer
     * thread, which in a task manager still has the closed loader of an earlier job.
     */
    static ThreadFactory daemons(String name) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(task, name + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            thread.setContextClassLoader(Scheduler.class.getClassLoader());
            thread.setUncaughtExceptionHandler(Scheduler::reportUnlessUnloaded);
            return thread;
        };
    }

    /** Flink closes a job's class loader when its tasks have ended. Work that comes later ends at its next new class. */
    private static void reportUnlessUnloaded(Thread thread, Throwable failure) {
        if (!(failure instanceof NoClassDefFoundError) || Scheduler.class.getResource("Scheduler.class") != null) {
            requireNonNull(thread.getThreadGroup()).uncaughtException(thread, failure);
        }
    }

    /** The pause after some failures in a row: 50 ms, doubling up to 2 s. */
    static Duration backOff(int failures) {
        return Duration.ofMillis(Math.min(2000, 25L << Math.min(failures, 8)));
    }
}

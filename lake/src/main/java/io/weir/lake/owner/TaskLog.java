package io.weir.lake.owner;

import io.weir.lake.Lake;
import io.weir.lake.log.FencedException;
import io.weir.lake.log.LogAppender;
import io.weir.lake.log.SharedLog;
import io.weir.lake.task.RetriedTask;
import io.weir.lake.task.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicBoolean;

/** The shared log that one task's topics write to. When that has been closed or has failed, their next owners get a new one. */
public final class TaskLog implements AutoCloseable {
    /** Most commits are over by then. A slower one counts after the next checkpoint. */
    private static final Duration AFTER_CHECKPOINT = Duration.ofSeconds(2);

    private final Lake lake;
    private final InstantSource clock;
    private final Scheduler scheduler;
    private final LogTrimmer trimmer;
    private final RetriedTask trimming;
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private GroupCommit current;
    private boolean closed;

    public TaskLog(Lake lake, InstantSource clock, Scheduler scheduler) {
        this.lake = lake;
        this.clock = clock;
        this.scheduler = scheduler;
        this.trimmer = new LogTrimmer(lake, clock);
        this.trimming = new RetriedTask("trim the log", scheduler, this::trim);
        this.current = begin();
    }

    private GroupCommit begin() {
        SharedLog log = lake.sharedLogs().begin(clock.instant());
        return new GroupCommit(log, LogAppender.writesAtOnce(lake.store()), scheduler, () -> {
            if (LogTrimmer.isCrowded(log)) {
                trimSoon();
            }
        });
    }

    /** For the next claim. */
    GroupCommit current() {
        GroupCommit known;
        synchronized (this) {
            known = current;
        }
        if (known.log().isClosed()) {
            known.end("has a new owner", new FencedException(known.log().name()));
        }
        synchronized (this) {
            if (current.hasEnded() && !closed) {
                current = begin();
            }
            return current;
        }
    }

    /** A claim may have closed another log, which then has no writer to trim it. */
    void claimed() {
        trimmer.lookForAbandonedLogs();
    }

    /** Call after each checkpoint. */
    void trimSoon() {
        if (!scheduled.getAndSet(true)) {
            scheduler.schedule(AFTER_CHECKPOINT, () -> {
                scheduled.set(false);
                trimming.request();
            });
        }
    }

    /** Deletes what the commits so far allow. */
    public void trim() throws IOException {
        trimmer.trim(current().log());
    }

    /** Leaves no committed entry in any log that has ended, nor in this one before its last chunk. */
    public void purge() throws IOException {
        trimmer.purge(current().log());
    }

    @Override
    public void close() {
        GroupCommit last;
        synchronized (this) {
            closed = true;
            last = current;
        }
        trimming.close();
        last.end("is restarting", new IOException("its task has ended"));
    }
}

package io.weir.lake.task;

import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Work that runs in the background when asked for, never twice at once, and again after a pause until it succeeds. An
 * operator hears of each new cause of failure. A bug is tried a few times, and then only when the work is next asked for.
 */
public final class RetriedTask implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RetriedTask.class);
    private static final int ATTEMPTS_AT_A_BUG = 5;

    private final String purpose;
    private final Scheduler scheduler;
    private final Work work;
    private final Consumer<String> operator;
    private boolean running;
    private boolean requested;
    private boolean closed;
    private int failures;
    private int bugs;
    private @Nullable String lastCause;
    private @Nullable Thread worker;

    /** The purpose completes the words "cannot ...". */
    public RetriedTask(String purpose, Scheduler scheduler, Work work) {
        this(purpose, scheduler, work, OperatorLog::warn);
    }

    RetriedTask(String purpose, Scheduler scheduler, Work work, Consumer<String> operator) {
        this.operator = operator;
        this.purpose = purpose;
        this.scheduler = scheduler;
        this.work = work;
    }

    /** The work will start at least once after this call. */
    public synchronized void request() {
        requested = true;
        if (!running) {
            running = true;
            scheduler.execute(this::run);
        }
    }

    private void run() {
        try {
            if (takeRequest()) {
                work.run();
                succeeded();
            }
        } catch (IOException | RuntimeException | VirtualMachineError | LinkageError e) {
            failed(e);
        }
    }

    private synchronized boolean takeRequest() {
        running = requested && !closed;
        requested = false;
        worker = running ? Thread.currentThread() : null;
        return running;
    }

    private synchronized void succeeded() {
        failures = 0;
        bugs = 0;
        lastCause = null;
        worker = null;
        running = requested && !closed;
        if (running) {
            // Behind all that waits, or work that is asked for faster than it is done would keep its thread for ever.
            scheduler.execute(this::run);
        }
    }

    private synchronized void failed(Throwable failure) {
        worker = null;
        if (closed) {
            running = false;
            return;
        }
        boolean bug = !(failure instanceof IOException
                || failure instanceof UncheckedIOException
                || failure instanceof OutOfMemoryError);
        bugs = bug ? bugs + 1 : 0;
        if (bugs >= ATTEMPTS_AT_A_BUG && !requested) {
            running = false;
            report(failure + "; this is a bug in Weir, and the log has its stack trace", failure);
            return;
        }
        requested = true;
        scheduler.schedule(Scheduler.backOff(++failures), this::run);
        report(FailureText.of(failure) + "; will keep trying", failure);
    }

    private void report(String cause, Throwable failure) {
        // Without its numbers, which may name a new file at each attempt.
        String kind = cause.replaceAll("\\p{XDigit}*\\d\\p{XDigit}*|-", "");
        if (!kind.equals(lastCause) && !closed) {
            lastCause = kind;
            operator.accept("cannot " + purpose + ": " + cause);
            LOG.warn("Cannot {}", purpose, failure);
        }
    }

    /** Work that has begun goes on to its end. */
    @Override
    public synchronized void close() {
        closed = true;
    }

    /** Closes it, and interrupts work that has begun. */
    public synchronized void abort() {
        close();
        if (worker != null) {
            worker.interrupt();
        }
    }

    /** Must be safe to repeat from the start. */
    public interface Work {
        void run() throws IOException;
    }
}

package io.weir.lake.task;

import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Work that runs in the background when asked for, never twice at once, and again after a pause until it succeeds. */
public final class RetriedTask implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RetriedTask.class);

    private final String purpose;
    private final Scheduler scheduler;
    private final Work work;
    private boolean running;
    private boolean requested;
    private boolean closed;
    private int failures;
    private @Nullable Thread worker;

    /** The purpose completes the words "cannot ...". */
    public RetriedTask(String purpose, Scheduler scheduler, Work work) {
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
            while (takeRequest()) {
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
    }

    private synchronized void failed(Throwable failure) {
        worker = null;
        if (failures++ == 0 && !closed) {
            OperatorLog.warn("cannot " + purpose + ": " + FailureText.of(failure) + "; will keep trying");
            LOG.warn("Cannot {}", purpose, failure);
        }
        requested = true;
        scheduler.schedule(Scheduler.backOff(failures), this::run);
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

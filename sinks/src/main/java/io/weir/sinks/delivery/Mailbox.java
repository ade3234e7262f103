package io.weir.sinks.delivery;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Runs one group's tasks one at a time on shared threads, with a closing step after each round of them. */
final class Mailbox implements Executor {
    private final Executor threads;
    private final Runnable afterRound;
    private final Consumer<Throwable> onFailure;
    private List<Runnable> tasks = new ArrayList<>();
    private boolean wanted;
    private boolean scheduled;

    Mailbox(Executor threads, Runnable afterRound, Consumer<Throwable> onFailure) {
        this.threads = threads;
        this.afterRound = afterRound;
        this.onFailure = onFailure;
    }

    @Override
    public synchronized void execute(Runnable task) {
        tasks.add(task);
        wake();
    }

    /** Asks for a round, even one of no tasks. */
    synchronized void wake() {
        wanted = true;
        if (!scheduled) {
            scheduled = true;
            threads.execute(this::round);
        }
    }

    private void round() {
        try {
            take().forEach(this::run);
            run(afterRound);
        } finally {
            finishRound();
        }
    }

    private synchronized List<Runnable> take() {
        List<Runnable> taken = tasks;
        tasks = new ArrayList<>();
        wanted = false;
        return taken;
    }

    /** Goes to the back of the threads' queue, so that a busy group keeps no other waiting. */
    private synchronized void finishRound() {
        scheduled = false;
        if (wanted) {
            wake();
        }
    }

    private void run(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | OutOfMemoryError e) {
            onFailure.accept(e);
        }
    }
}

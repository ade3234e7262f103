package io.weir.server.status;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A question to the store, asked in the background so that callers can give up. However many ask and however long the
 * store hangs, one attempt runs and at most one waits. An answer is from an attempt that began after the question.
 */
final class BackgroundLookup<T> {
    private final Executor threads;
    private final Callable<T> work;
    private @Nullable CompletableFuture<T> waiting;
    private boolean running;
    private volatile @Nullable T latest;

    BackgroundLookup(Executor threads, Callable<T> work) {
        this.threads = threads;
        this.work = work;
    }

    synchronized CompletableFuture<T> ask() {
        if (waiting == null) {
            waiting = new CompletableFuture<>();
            if (!running) {
                threads.execute(this::run);
            }
        }
        return waiting;
    }

    /** The last answer that there was. */
    @Nullable
    T latest() {
        return latest;
    }

    private void run() {
        CompletableFuture<T> answer;
        synchronized (this) {
            answer = requireNonNull(waiting);
            waiting = null;
            running = true;
        }
        try {
            T value = work.call();
            latest = value;
            answer.complete(value);
        } catch (Exception | Error e) {
            answer.completeExceptionally(e);
        }
        synchronized (this) {
            running = false;
            if (waiting != null) {
                threads.execute(this::run);
            }
        }
    }
}

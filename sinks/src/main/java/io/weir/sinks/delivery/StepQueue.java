package io.weir.sinks.delivery;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Runs a group's asynchronous steps in its mailbox, each when the one before has ended, in whatever way. */
final class StepQueue {
    private final Executor mailbox;
    private final AtomicInteger unfinished = new AtomicInteger();
    private CompletableFuture<?> last = CompletableFuture.completedFuture(true);

    StepQueue(Executor mailbox) {
        this.mailbox = mailbox;
    }

    synchronized <T> CompletableFuture<T> add(Supplier<CompletableFuture<T>> work) {
        unfinished.incrementAndGet();
        CompletableFuture<T> step = last.thenComposeAsync(previous -> work.get(), mailbox);
        last = step.handleAsync((value, failure) -> unfinished.decrementAndGet(), mailbox);
        return step;
    }

    boolean isEmpty() {
        return unfinished.get() == 0;
    }
}

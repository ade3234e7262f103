package io.weir.sources.publish;

import io.weir.lake.owner.RefusedException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Bounds the bytes that all requests of a JVM hold between their arrival and their answer. */
public final class MemoryBudget {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final int KIB = 1024;

    private final Semaphore kibibytes;

    public MemoryBudget(long bytes) {
        this.kibibytes = new Semaphore(Math.toIntExact(bytes / KIB), true);
    }

    public Charge charge() {
        return new Charge();
    }

    /** What one request holds. */
    public final class Charge implements AutoCloseable {
        private final AtomicInteger held = new AtomicInteger();

        /** Waits for room, which slows the publisher. Once it holds some it does not wait, or requests could deadlock. */
        public void raiseTo(long bytes) throws RefusedException {
            int more = Math.toIntExact(bytes / KIB + 1) - held.get();
            if (more <= 0) {
                return;
            }
            try {
                if (held.get() == 0
                        ? kibibytes.tryAcquire(more, TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                        : kibibytes.tryAcquire(more)) {
                    held.addAndGet(more);
                    return;
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            throw new RefusedException(
                    RefusedException.Reason.OVERLOADED, "messages are arriving faster than the lake can store them");
        }

        @Override
        public void close() {
            kibibytes.release(held.getAndSet(0));
        }
    }
}

package io.weir.lake.memory;

import java.io.InterruptedIOException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** So many bytes of heap. Their users take them before they allocate, and those that must wait are served in turn. */
public final class MemoryPool {
    private final long capacity;
    private final long largestCharge;
    private final Set<Waiter> waiting = new LinkedHashSet<>();
    private long used;

    /** A charge above the capacity takes the whole pool, if {@code largestCharge} allows one. */
    public MemoryPool(long capacity, long largestCharge) {
        this.capacity = capacity;
        this.largestCharge = largestCharge;
    }

    public MemoryPool(long capacity) {
        this(capacity, capacity);
    }

    /** One that holds nothing yet. */
    public Charge charge() {
        return new Charge();
    }

    public synchronized long usedBytes() {
        return used;
    }

    boolean takes(long bytes) {
        return bytes <= largestCharge;
    }

    private void serveWaiting() {
        while (true) {
            Waiter first;
            synchronized (this) {
                first = waiting.isEmpty() ? null : waiting.iterator().next();
                if (first == null || !first.charge().take(first.bytes())) {
                    return;
                }
                waiting.remove(first);
            }
            if (!first.granted().complete(null)) {
                first.charge().set(0);
            }
        }
    }

    private record Waiter(Charge charge, long bytes, CompletableFuture<@Nullable Void> granted) {}

    /** What one user holds. Closing it gives that back, and it may then be used again. */
    public final class Charge implements AutoCloseable {
        private long bytes;

        /** Never waits, and does not hold back for those who do. */
        public boolean tryRaiseTo(long total) {
            return takes(total) && take(total);
        }

        /** For a charge that holds nothing, or users could wait for each other. To fail the future gives up the turn. */
        public CompletableFuture<@Nullable Void> reserve(long total) {
            Waiter waiter = new Waiter(this, total, new CompletableFuture<>());
            synchronized (MemoryPool.this) {
                if (waiting.isEmpty() && take(total)) {
                    return CompletableFuture.completedFuture(null);
                }
                waiting.add(waiter);
            }
            var unused = waiter.granted().exceptionally(gaveUp -> {
                synchronized (MemoryPool.this) {
                    waiting.remove(waiter);
                }
                serveWaiting();
                return null;
            });
            return waiter.granted();
        }

        /** As {@link #reserve}, for a thread that may block. */
        public Charge await(long total) throws InterruptedIOException {
            CompletableFuture<@Nullable Void> granted = reserve(total);
            try {
                granted.get();
                return this;
            } catch (InterruptedException | ExecutionException e) {
                granted.cancel(false);
                close();
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("interrupted while waiting for memory");
            }
        }

        /** Counts what is already in the heap, whether the pool has room or not. */
        public void resize(long total) {
            set(total);
            serveWaiting();
        }

        private boolean take(long total) {
            synchronized (MemoryPool.this) {
                if (total > bytes && used - Math.min(bytes, capacity) + Math.min(total, capacity) > capacity) {
                    return false;
                }
                set(Math.max(bytes, total));
                return true;
            }
        }

        private void set(long total) {
            synchronized (MemoryPool.this) {
                used += Math.min(total, capacity) - Math.min(bytes, capacity);
                bytes = total;
            }
        }

        @Override
        public void close() {
            resize(0);
        }
    }
}

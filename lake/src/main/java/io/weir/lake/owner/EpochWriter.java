package io.weir.lake.owner;

import io.weir.lake.log.EntryFormat;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.log.LogStream;
import io.weir.lake.message.Batch;
import io.weir.lake.resend.Receipt;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One owner's way into its task's {@link GroupCommit}, whose lock guards it. What it is given during one write becomes one entry.
 *
 * <p>It does not bound that: callers hold their own budget until their future completes. Offsets that were given are never taken
 * back, because a write that failed may have landed.
 */
final class EpochWriter {
    private static final int ENTRY_BYTES = 8 << 20;

    private final GroupCommit shared;
    private final LogStream stream;
    private final Listener listener;
    private final Deque<PendingEntry> waiting = new ArrayDeque<>();
    private final Deque<PendingEntry> writing = new ArrayDeque<>();
    private final CompletableFuture<@Nullable Void> settled = new CompletableFuture<>();
    private long nextEntry;
    private long messages;
    private @Nullable RefusedException closed;
    private @Nullable RefusedException draining;

    EpochWriter(GroupCommit shared, LogStream stream, LogMark head, Listener listener) {
        this.shared = shared;
        this.stream = stream;
        this.nextEntry = head.entries();
        this.messages = head.messages();
        this.listener = listener;
    }

    LogStream stream() {
        return stream;
    }

    private static RefusedException unavailable(String why) {
        return new RefusedException(RefusedException.Reason.UNAVAILABLE, why);
    }

    private @Nullable RefusedException refusal() {
        return closed != null ? closed : shared.failure().map(this::cannotWrite).orElse(null);
    }

    private RefusedException cannotWrite(String cause) {
        return unavailable("cannot write the log of topic " + stream.topic() + ": " + cause);
    }

    void checkWritable() throws RefusedException {
        synchronized (shared) {
            RefusedException refusal = refusal();
            if (refusal != null) {
                throw refusal;
            }
            if (draining != null) {
                throw draining;
            }
        }
    }

    /** Why nothing is being acknowledged, if that is so. */
    Optional<String> trouble() {
        synchronized (shared) {
            return Optional.ofNullable(refusal())
                    .map(RefusedException::getMessage)
                    .or(() -> shared.stuckSeconds()
                            .map(seconds -> "a write to the log of topic " + stream.topic() + " has not returned for "
                                    + seconds + " s"));
        }
    }

    CompletableFuture<@Nullable Void> drain(String why) {
        synchronized (shared) {
            draining = unavailable(why);
            return allDurable();
        }
    }

    /** Completes when these, and all before them, are durable. */
    CompletableFuture<@Nullable Void> add(List<Batch> batches, List<Receipt> receipts, long timeMicros) {
        synchronized (shared) {
            PendingEntry last = waiting.peekLast();
            return add(
                    last == null || last.beginsChunk || last.bytes >= ENTRY_BYTES ? begin(false) : last,
                    batches,
                    receipts,
                    timeMicros);
        }
    }

    /** Adds an empty entry that begins a chunk, and completes with its number when it is durable. */
    CompletableFuture<Long> roll(long timeMicros) {
        synchronized (shared) {
            PendingEntry entry = begin(true);
            return add(entry, List.of(), List.of(), timeMicros).thenApply(durable -> entry.number);
        }
    }

    private PendingEntry begin(boolean beginsChunk) {
        waiting.add(new PendingEntry(nextEntry++, beginsChunk));
        return waiting.getLast();
    }

    private CompletableFuture<@Nullable Void> add(
            PendingEntry entry, List<Batch> batches, List<Receipt> receipts, long timeMicros) {
        int before = entry.bytes;
        try {
            entry.add(batches, receipts, timeMicros);
        } catch (RuntimeException | Error e) {
            // Half of an append, such as messages without their receipt, must never be written.
            closed = unavailable("topic " + stream.topic() + " is restarting");
            throw e;
        }
        CompletableFuture<@Nullable Void> durable = allDurable();
        shared.offer(this, entry.bytes - before);
        return durable;
    }

    /** Completes when all that was added so far is durable. */
    CompletableFuture<@Nullable Void> allDurable() {
        synchronized (shared) {
            RefusedException refusal = refusal();
            if (refusal != null) {
                return CompletableFuture.failedFuture(refusal);
            }
            PendingEntry last = waiting.isEmpty() ? writing.peekLast() : waiting.getLast();
            return last == null ? CompletableFuture.completedFuture(null) : last.durable;
        }
    }

    boolean hasWaiting() {
        return closed == null && !waiting.isEmpty();
    }

    /** For the next block. Nothing more is added to it. */
    PendingEntry take() {
        PendingEntry entry = waiting.remove();
        for (Batch batch : entry.batches) {
            messages += batch.count();
        }
        entry.messages = messages;
        writing.add(entry);
        return entry;
    }

    /** Returns what tells those who wait, to be run without the lock. So do the next two. */
    Runnable durable(LogEntry entry) {
        CompletableFuture<@Nullable Void> future = writing.element().durable;
        listener.durable(entry);
        writing.remove();
        boolean last = closed != null && writing.isEmpty();
        return () -> {
            future.complete(null);
            if (last) {
                settled.complete(null);
            }
        };
    }

    /** Its entries stay, and are written once the store takes them. */
    Runnable failWaiters(String cause) {
        return waiting.isEmpty() && writing.isEmpty() ? () -> {} : failWaiters(cannotWrite(cause));
    }

    /** For a log that takes nothing more. The next owner closes it, and so need not wait for it. */
    Runnable logEnded(String why, IOException cause) {
        closed = unavailable("topic " + stream.topic() + " " + why);
        Runnable waiters = failWaiters(closed);
        return () -> {
            waiters.run();
            settled.complete(null);
            listener.failed(cause);
        };
    }

    private Runnable failWaiters(RefusedException told) {
        List<CompletableFuture<@Nullable Void>> futures = new ArrayList<>();
        Stream.concat(writing.stream(), waiting.stream()).forEach(entry -> {
            futures.add(entry.durable);
            entry.durable = new CompletableFuture<>();
        });
        return () -> futures.forEach(future -> future.completeExceptionally(told));
    }

    /** For a failure after which the state in memory cannot be trusted. The topic then needs a new owner. */
    void fail(IOException cause) {
        close();
        listener.failed(cause);
    }

    /** Fails all who wait. A write under way may still land, and then belongs to the topic. */
    void close() {
        Runnable waiters;
        boolean quiet;
        synchronized (shared) {
            closed = unavailable("topic " + stream.topic() + " is restarting");
            waiters = failWaiters(closed);
            waiting.clear();
            quiet = writing.isEmpty();
        }
        waiters.run();
        if (quiet) {
            settled.complete(null);
        }
    }

    /** Completes once it is closed, and none of its entries is on its way. */
    CompletableFuture<@Nullable Void> settled() {
        return settled;
    }

    /** Hears of the log's progress. */
    interface Listener {
        /** Called in order and under a lock, before anyone is acknowledged. */
        void durable(LogEntry entry);

        /** The log can take nothing more. */
        void failed(IOException failure);
    }

    /** What will be one entry. */
    static final class PendingEntry {
        final boolean beginsChunk;
        private final long number;
        private final List<Batch> batches = new ArrayList<>();
        private final ByteArrayOutputStream receipts = new ByteArrayOutputStream();
        private CompletableFuture<@Nullable Void> durable = new CompletableFuture<>();
        private long timeMicros;
        private long messages;
        private int bytes;

        private PendingEntry(long number, boolean beginsChunk) {
            this.number = number;
            this.beginsChunk = beginsChunk;
        }

        int bytes() {
            return bytes;
        }

        private void add(List<Batch> more, List<Receipt> issued, long now) {
            for (Batch batch : more) {
                batches.add(batch);
                bytes += batch.length();
            }
            issued.forEach(receipt -> receipt.encodeTo(receipts));
            timeMicros = now;
        }

        EntryFormat.Encoded encode() {
            return EntryFormat.encode(number, timeMicros, receipts.toByteArray(), batches, messages, 0);
        }
    }
}

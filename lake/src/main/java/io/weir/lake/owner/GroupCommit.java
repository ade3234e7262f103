package io.weir.lake.owner;

import static java.util.Objects.requireNonNull;

import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.log.EntryFormat;
import io.weir.lake.log.EpochLog;
import io.weir.lake.log.FencedException;
import io.weir.lake.log.LogAppender;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.message.Batch;
import io.weir.lake.resend.Receipt;
import io.weir.lake.task.Scheduler;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gathers all that arrives during one write of the log into the next, and reports entries durable in order.
 *
 * <p>It does not bound what it is given: callers hold their own budget until their future completes. When a write
 * fails, all who wait are told, and nothing more is taken until that same write has succeeded. Offsets that were given
 * are never taken back, because the write may have landed.
 */
final class GroupCommit {
    private static final int ENTRY_BYTES = 8 << 20;

    /** A write that may overlap others is worth its request after this long, or with this much. */
    private static final long OVERLAP_AFTER_MICROS = 25_000;

    private static final int OVERLAP_BYTES = 1 << 20;

    private static final long STUCK_SECONDS = 5;

    private final String topic;
    private final LogAppender appender;
    private final Scheduler scheduler;
    private final int writesAtOnce;
    private final Listener listener;
    private final Deque<Group> waiting = new ArrayDeque<>();
    private final Deque<Group> writing = new ArrayDeque<>();
    private long nextEntry;
    private long messages;
    private long lastStartMicros;
    private @Nullable RefusedException refusal;
    private @Nullable RefusedException draining;
    private boolean closed;

    GroupCommit(String topic, OwnerContext ownerContext, long epoch, LogMark head, Listener listener) {
        this.topic = topic;
        this.appender = ownerContext.lake().log(topic).appender(new EpochLog(epoch, head.entries()));
        this.scheduler = ownerContext.scheduler();
        this.writesAtOnce = LogAppender.writesAtOnce(ownerContext.lake().store());
        this.nextEntry = head.entries();
        this.messages = head.messages();
        this.listener = listener;
    }

    synchronized void checkWritable() throws RefusedException {
        if (refusal != null) {
            throw refusal;
        }
        if (draining != null) {
            throw draining;
        }
    }

    /** Why nothing is being acknowledged, if that is so. */
    synchronized Optional<String> trouble() {
        if (refusal != null) {
            return Optional.ofNullable(refusal.getMessage());
        }
        Group oldest = writing.peek();
        long seconds = oldest == null ? 0 : TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - oldest.openedNanos);
        return seconds < STUCK_SECONDS
                ? Optional.empty()
                : Optional.of("a write to the log of topic " + topic + " has not returned for " + seconds + " s");
    }

    synchronized CompletableFuture<@Nullable Void> drain(String why) {
        draining = new RefusedException(RefusedException.Reason.UNAVAILABLE, why);
        return allDurable();
    }

    /** Completes when these, and all before them, are durable. */
    synchronized CompletableFuture<@Nullable Void> add(List<Batch> batches, List<Receipt> receipts, long timeMicros) {
        if (waiting.isEmpty() || waiting.getLast().bytes >= ENTRY_BYTES) {
            waiting.add(new Group(nextEntry++));
        }
        try {
            waiting.getLast().add(batches, receipts, timeMicros);
        } catch (RuntimeException | Error e) {
            // Half of an append, such as messages without their receipt, must never be written.
            closed = true;
            throw e;
        }
        CompletableFuture<@Nullable Void> durable = allDurable();
        Group started = start();
        if (started != null) {
            scheduler.execute(() -> write(started));
        }
        return durable;
    }

    /** Adds an entry that begins a chunk, and completes with its number when it is durable. */
    synchronized CompletableFuture<Long> roll(long timeMicros) {
        long number = nextEntry++;
        appender.startChunkAt(number);
        waiting.add(new Group(number));
        return add(List.of(), List.of(), timeMicros).thenApply(durable -> number);
    }

    /** Completes when all that was added so far is durable. */
    synchronized CompletableFuture<@Nullable Void> allDurable() {
        if (refusal != null) {
            return CompletableFuture.failedFuture(refusal);
        }
        Group last = waiting.isEmpty() ? writing.peekLast() : waiting.getLast();
        return last == null ? CompletableFuture.completedFuture(null) : last.durable;
    }

    private @Nullable Group start() {
        Group next = waiting.peek();
        if (next == null || closed || writing.size() >= writesAtOnce) {
            return null;
        }
        if (!writing.isEmpty()
                && next.bytes < OVERLAP_BYTES
                && next.timeMicros - lastStartMicros < OVERLAP_AFTER_MICROS) {
            return null;
        }
        lastStartMicros = next.timeMicros;
        for (Batch batch : next.batches) {
            messages += batch.count();
        }
        next.messages = messages;
        next.overlap = writing.size();
        writing.add(waiting.remove());
        return next;
    }

    private void write(Group first) {
        for (Group group = first; group != null; ) {
            try {
                EntryFormat.Encoded encoded = EntryFormat.encode(
                        group.number,
                        group.timeMicros,
                        group.receipts.toByteArray(),
                        group.batches,
                        group.messages,
                        group.overlap);
                appender.write(group.number, encoded.bytes());
                group = written(group, encoded.entry());
            } catch (FencedException e) {
                close("topic " + topic + " has a new owner");
                listener.failed(e);
                group = null;
            } catch (IOException e) {
                retry(group, e);
                return;
            } catch (RuntimeException | VirtualMachineError | LinkageError e) {
                fail(new IOException("cannot write the log of topic " + topic + ": " + e, e));
                group = null;
            }
        }
        releaseFileIfClosed();
    }

    /** Returns the group that this thread should write next. */
    private @Nullable Group written(Group group, LogEntry entry) {
        List<CompletableFuture<@Nullable Void>> durable = new ArrayList<>();
        Group next;
        synchronized (this) {
            group.entry = entry;
            while (!writing.isEmpty() && writing.element().entry != null) {
                Group head = writing.remove();
                listener.durable(requireNonNull(head.entry));
                durable.add(head.durable);
            }
            if (refusal != null && !closed && writing.stream().noneMatch(Group::isFailing)) {
                refusal = null;
                OperatorLog.warn("the log of topic " + topic + " can be written again");
            }
            next = start();
        }
        durable.forEach(future -> future.complete(null));
        return next;
    }

    private void retry(Group group, IOException failure) {
        RefusedException told = new RefusedException(
                RefusedException.Reason.UNAVAILABLE,
                "cannot write the log of topic " + topic + ": " + FailureText.of(failure));
        List<CompletableFuture<@Nullable Void>> futures;
        synchronized (this) {
            if (closed) {
                releaseFileIfClosed();
                return;
            }
            if (refusal == null) {
                OperatorLog.warn(told.getMessage() + "; publishers are told to retry");
            }
            refusal = told;
            futures = takeFutures();
            scheduler.schedule(Scheduler.backOff(++group.failures), () -> write(group));
        }
        futures.forEach(future -> future.completeExceptionally(told));
    }

    /** For a failure after which the state in memory cannot be trusted. The topic then needs a new owner. */
    void fail(IOException cause) {
        close("topic " + topic + " is restarting");
        listener.failed(cause);
    }

    /** Fails all who wait. A write under way may still land, and then belongs to the topic. */
    void close(String why) {
        RefusedException told = new RefusedException(RefusedException.Reason.UNAVAILABLE, why);
        List<CompletableFuture<@Nullable Void>> futures;
        synchronized (this) {
            closed = true;
            refusal = told;
            futures = takeFutures();
            waiting.clear();
            if (writing.isEmpty()) {
                scheduler.execute(this::releaseFileIfClosed);
            }
        }
        futures.forEach(future -> future.completeExceptionally(told));
    }

    private synchronized void releaseFileIfClosed() {
        if (closed) {
            try {
                appender.close();
            } catch (IOException e) {
                // Every entry was synced when it was written, so a failure to close loses nothing.
            }
        }
    }

    private List<CompletableFuture<@Nullable Void>> takeFutures() {
        List<CompletableFuture<@Nullable Void>> futures = new ArrayList<>();
        Stream.concat(writing.stream(), waiting.stream()).forEach(group -> {
            futures.add(group.durable);
            group.durable = new CompletableFuture<>();
        });
        return futures;
    }

    /** Hears of the log's progress. */
    interface Listener {
        /** Called in order and under a lock, before anyone is acknowledged. */
        void durable(LogEntry entry);

        /** The log can take nothing more. */
        void failed(IOException failure);
    }

    /** What will be one entry. */
    private static final class Group {
        final long number;
        final long openedNanos = System.nanoTime();
        final List<Batch> batches = new ArrayList<>();
        final ByteArrayOutputStream receipts = new ByteArrayOutputStream();
        CompletableFuture<@Nullable Void> durable = new CompletableFuture<>();
        long timeMicros;
        long messages;
        int overlap;
        int bytes;
        int failures;

        @Nullable
        LogEntry entry;

        Group(long number) {
            this.number = number;
        }

        void add(List<Batch> more, List<Receipt> issued, long now) {
            for (Batch batch : more) {
                batches.add(batch);
                bytes += batch.length();
            }
            issued.forEach(receipt -> receipt.encodeTo(receipts));
            timeMicros = now;
        }

        boolean isFailing() {
            return failures > 0 && entry == null;
        }
    }
}

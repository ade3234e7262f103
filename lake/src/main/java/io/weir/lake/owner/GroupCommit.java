package io.weir.lake.owner;

import static java.util.Objects.requireNonNull;

import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.log.BlockDirectory;
import io.weir.lake.log.EntryFormat;
import io.weir.lake.log.FencedException;
import io.weir.lake.log.LogAppender;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.log.LogStream;
import io.weir.lake.log.SharedLog;
import io.weir.lake.task.Scheduler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes one shared log. All that its topics are given during one write goes into the next block, and blocks are reported durable in
 * order. Topics take turns, so a flood on one delays another by a block or two.
 *
 * <p>When a write fails, all who wait are told, and nothing more is taken until that same write has succeeded.
 */
final class GroupCommit {
    private static final int BLOCK_BYTES = 8 << 20;

    /** A write that may overlap others is worth its request this long after the one before, or with this much. */
    private static final Duration OVERLAP_AFTER = Duration.ofMillis(25);

    private static final int OVERLAP_BYTES = 4 << 20;
    private static final long STUCK_SECONDS = 5;

    private final SharedLog log;
    private final LogAppender appender;
    private final Scheduler scheduler;
    private final int writesAtOnce;
    private final Runnable afterWrite;
    private final Map<String, EpochWriter> writers = new LinkedHashMap<>();
    private final Set<EpochWriter> ready = new LinkedHashSet<>();
    private final Deque<Block> writing = new ArrayDeque<>();
    private long nextBlock;
    private long offeredBytes;
    private boolean mayOverlap;
    private @Nullable CompletableFuture<@Nullable Void> roll;
    private @Nullable String failure;
    private @Nullable IOException ended;

    /** @param afterWrite must not block */
    GroupCommit(SharedLog log, int writesAtOnce, Scheduler scheduler, Runnable afterWrite) {
        this.log = log;
        this.appender = log.appender();
        this.scheduler = scheduler;
        this.writesAtOnce = writesAtOnce;
        this.afterWrite = afterWrite;
    }

    SharedLog log() {
        return log;
    }

    /** For the owner whose claim names this log. */
    EpochWriter open(LogStream stream, LogMark head, EpochWriter.Listener listener) {
        EpochWriter writer = new EpochWriter(this, stream, head, listener);
        Runnable told;
        synchronized (this) {
            writers.put(stream.topic(), writer);
            told = ended == null ? () -> {} : writer.logEnded("is restarting", ended);
        }
        told.run();
        return writer;
    }

    /**
     * Ends the topic's writer, if it has one here, so that a new claim need not close the log for all the others.
     *
     * @throws IOException while an entry of it is on its way. A query could show that, and the claim would leave it out
     */
    void release(String topic) throws IOException {
        EpochWriter writer;
        synchronized (this) {
            writer = writers.get(topic);
        }
        if (writer != null) {
            writer.fail(new FencedException(log.name()));
            synchronized (this) {
                if (!writer.settled().isDone() || ended != null) {
                    throw new IOException("a write to its log has not ended" + (failure == null ? "" : ": " + failure));
                }
                writers.remove(topic, writer);
            }
        }
    }

    synchronized boolean hasEnded() {
        return ended != null;
    }

    /** Why the write that is being repeated has failed. */
    synchronized Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    /** For how long a write has not returned, if that is too long. */
    synchronized Optional<Long> stuckSeconds() {
        return Optional.ofNullable(writing.peek())
                .map(oldest -> TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - oldest.startedNanos))
                .filter(seconds -> seconds >= STUCK_SECONDS);
    }

    /** The writer has been given so many more bytes. */
    synchronized void offer(EpochWriter writer, int bytes) {
        ready.add(writer);
        offeredBytes += bytes;
        startInBackground();
    }

    /** Begins a chunk, so that all before it can be deleted. */
    synchronized CompletableFuture<@Nullable Void> roll() {
        if (ended != null) {
            return CompletableFuture.failedFuture(ended);
        }
        CompletableFuture<@Nullable Void> rolled = roll == null ? new CompletableFuture<>() : roll;
        roll = rolled;
        startInBackground();
        return rolled;
    }

    private void startInBackground() {
        Block started = start();
        if (started != null) {
            scheduler.execute(() -> write(started));
        }
    }

    private @Nullable Block start() {
        if (ended != null
                || writing.size() >= writesAtOnce
                || (!writing.isEmpty() && !mayOverlap && offeredBytes < OVERLAP_BYTES)) {
            return null;
        }
        Block block = new Block(nextBlock, writing.size(), roll);
        long bytes = 0;
        for (int turns = ready.size(); turns > 0 && bytes < BLOCK_BYTES; turns--) {
            EpochWriter writer = ready.iterator().next();
            ready.remove(writer);
            if (writer.hasWaiting()) {
                EpochWriter.PendingEntry entry = writer.take();
                block.entries.put(writer, entry);
                bytes += entry.bytes();
            }
            if (writer.hasWaiting()) {
                ready.add(writer);
            }
        }
        offeredBytes = ready.isEmpty() ? 0 : offeredBytes - bytes;
        if (block.entries.isEmpty() && roll == null) {
            return null;
        }
        if (roll != null || block.entries.values().stream().anyMatch(entry -> entry.beginsChunk)) {
            appender.startChunkAt(block.number);
        }
        roll = null;
        nextBlock++;
        writing.add(block);
        mayOverlap = false;
        if (writesAtOnce > 1) {
            scheduler.schedule(OVERLAP_AFTER, () -> allowOverlapAfter(block));
        }
        return block;
    }

    private synchronized void allowOverlapAfter(Block block) {
        if (nextBlock == block.number + 1) {
            mayOverlap = true;
            startInBackground();
        }
    }

    private void write(Block first) {
        for (Block block = first; block != null; ) {
            try {
                List<LogEntry> entries = new ArrayList<>();
                List<BlockDirectory.Item> items = new ArrayList<>();
                List<ByteBuffer> slices = new ArrayList<>();
                block.entries.forEach((writer, pending) -> {
                    EntryFormat.Encoded encoded = pending.encode();
                    entries.add(encoded.entry());
                    items.add(new BlockDirectory.Item(
                            writer.stream(),
                            encoded.entry().number(),
                            encoded.entry().size()));
                    slices.addAll(encoded.bytes().slices());
                });
                BlockDirectory directory = new BlockDirectory(block.number, block.overlap, items);
                block = written(
                        block,
                        new Written(directory, appender.write(block.number, log.encode(directory, slices)), entries));
                afterWrite.run();
            } catch (FencedException e) {
                end("has a new owner", e);
                block = null;
            } catch (IOException e) {
                retry(block, e);
                return;
            } catch (RuntimeException | VirtualMachineError | LinkageError e) {
                end("is restarting", new IOException("cannot write the log: " + e, e));
                block = null;
            }
        }
        releaseFileIfEnded();
    }

    /** Returns the block that this thread should write next. */
    private @Nullable Block written(Block block, Written result) {
        List<Runnable> acknowledgements = new ArrayList<>();
        Block next;
        synchronized (this) {
            block.written = result;
            while (!writing.isEmpty() && writing.element().written != null) {
                Block head = writing.remove();
                Written durable = requireNonNull(head.written);
                log.written(durable.directory(), durable.position());
                Iterator<LogEntry> entries = durable.entries().iterator();
                head.entries.keySet().forEach(writer -> acknowledgements.add(writer.durable(entries.next())));
                acknowledgements.add(() -> head.rolled.complete(null));
            }
            if (failure != null && writing.stream().noneMatch(Block::isFailing)) {
                failure = null;
                OperatorLog.warn("the log can be written again");
            }
            next = start();
        }
        acknowledgements.forEach(Runnable::run);
        return next;
    }

    private void retry(Block block, IOException failed) {
        String cause = FailureText.of(failed);
        List<Runnable> refusals;
        synchronized (this) {
            if (ended != null) {
                releaseFileIfEnded();
                return;
            }
            if (failure == null) {
                OperatorLog.warn("cannot write the log: " + cause + "; publishers are told to retry");
            }
            failure = cause;
            refusals = writers.values().stream()
                    .map(writer -> writer.failWaiters(cause))
                    .toList();
            scheduler.schedule(Scheduler.backOff(++block.failures), () -> write(block));
        }
        refusals.forEach(Runnable::run);
        block.rolled.completeExceptionally(failed);
    }

    /** Fails every owner. A write under way may still land, and then belongs to their topics. */
    void end(String why, IOException cause) {
        List<Runnable> told = new ArrayList<>();
        synchronized (this) {
            if (ended != null) {
                return;
            }
            ended = cause;
            writers.values().forEach(writer -> told.add(writer.logEnded(why, cause)));
            Stream.concat(writing.stream().map(block -> block.rolled), Stream.ofNullable(roll))
                    .forEach(rolled -> told.add(() -> rolled.completeExceptionally(cause)));
            if (writing.isEmpty()) {
                scheduler.execute(this::releaseFileIfEnded);
            }
        }
        told.forEach(Runnable::run);
    }

    private synchronized void releaseFileIfEnded() {
        if (ended != null) {
            try {
                appender.close();
            } catch (IOException e) {
                // Every block was synced when it was written, so a failure to close loses nothing.
            }
        }
    }

    private record Written(BlockDirectory directory, LogAppender.Position position, List<LogEntry> entries) {}

    private static final class Block {
        final long number;
        final int overlap;
        final long startedNanos = System.nanoTime();
        final Map<EpochWriter, EpochWriter.PendingEntry> entries = new LinkedHashMap<>();
        final CompletableFuture<@Nullable Void> rolled;
        int failures;

        @Nullable
        Written written;

        Block(long number, int overlap, @Nullable CompletableFuture<@Nullable Void> rolled) {
            this.number = number;
            this.overlap = overlap;
            this.rolled = rolled == null ? new CompletableFuture<>() : rolled;
        }

        boolean isFailing() {
            return failures > 0 && written == null;
        }
    }
}

package io.weir.lake.owner;

import static java.util.Objects.requireNonNull;

import io.weir.lake.commit.TopicBatch;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.metrics.Meters;
import io.weir.lake.resend.Receipt;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The owner of one topic for one epoch. Any thread may append to it, and one thread polls it. */
public final class TopicOwner implements AutoCloseable {
    private static final byte[] NONE = {};
    private static final Duration COMMIT_LOOKUP_INTERVAL = Duration.ofMillis(250);

    private final OwnerContext ownerContext;
    private final String topic;
    private final long epoch;
    private final Sequencer sequencer;
    private final GroupCommit log;
    private final LogFeed feed;
    private final Meters.Topic meters;
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private final AtomicReference<Instant> nextCommitLookup = new AtomicReference<>(Instant.MIN);
    private final AtomicReference<TopicDefinition> definition;
    private volatile long committedBytes;
    private volatile @Nullable IOException failure;
    private LogMark emitted;

    private TopicOwner(OwnerContext ownerContext, TopicDefinition definition, Recovery recovery) {
        this.ownerContext = ownerContext;
        this.topic = definition.name();
        this.definition = new AtomicReference<>(definition);
        this.epoch = recovery.claim().epoch();
        this.meters = ownerContext.lake().meters().of(topic);
        this.emitted = recovery.claim().mark();
        this.committedBytes = emitted.bytes();
        this.sequencer = new Sequencer(topic, recovery, ownerContext);
        this.feed = new LogFeed(topic, ownerContext, recovery);
        this.log = new GroupCommit(topic, ownerContext, epoch, recovery.head().entries(), new LogListener());
    }

    /**
     * Takes a topic from whoever had it, with everything that they acknowledged. Poll it once without being woken.
     *
     * @throws SupersededException if a later job has the lake
     */
    public static TopicOwner claim(OwnerContext ownerContext, TopicDefinition definition) throws IOException {
        return new TopicOwner(ownerContext, definition, Recovery.claim(ownerContext, definition));
    }

    public TopicDefinition definition() {
        return requireNonNull(definition.get());
    }

    /** Moves to a stored definition, if it is a later one. */
    public void redefine(TopicDefinition stored) {
        definition.accumulateAndGet(stored, (known, given) -> given.number() > known.number() ? given : known);
    }

    public long epoch() {
        return epoch;
    }

    /** Where this owner is reached. */
    public NodeAddress door() {
        return ownerContext.door();
    }

    /** Why the log takes no messages, if it does not. */
    public Optional<String> logTrouble() {
        return log.trouble();
    }

    /** The end of what is durable. It includes all that was acknowledged before this call. */
    public Head head() {
        return feed.head();
    }

    /** Completes when this owner is closed or fenced. The topic's next owner may be on another machine. */
    public CompletableFuture<@Nullable Void> ended() {
        return ended;
    }

    /**
     * Gives messages their offsets at once, so calls that follow each other keep their order, and writes them to the
     * log. A caller that is refused, or whose future fails, must not go on to its producer's later batches.
     *
     * @param batches not empty ones; those of a partition in order
     * @param receipt makes a resend safe; its time is ignored
     */
    public CompletableFuture<AppendResult> append(List<BatchBuilder> batches, @Nullable Receipt receipt)
            throws RefusedException {
        boolean full = isLogFull();
        long started = System.nanoTime();
        synchronized (sequencer) {
            log.checkWritable();
            sequencer.tick();
            Optional<Receipt> original = receipt == null ? Optional.empty() : sequencer.original(receipt);
            if (original.isPresent()) {
                AppendResult duplicate =
                        new AppendResult.Duplicate(original.get().rejected());
                return log.allDurable().thenApply(durable -> duplicate);
            }
            if (batches.isEmpty() && receipt == null) {
                return CompletableFuture.completedFuture(new AppendResult.Stored(new long[0]));
            }
            if (full) {
                throw new RefusedException(
                        RefusedException.Reason.OVERLOADED,
                        "topic " + topic + " has " + ownerContext.limits().logBytes()
                                + " bytes of uncommitted log, which is limits.log; its commits are behind or held");
            }
            try {
                return sequence(batches, receipt, started);
            } catch (RuntimeException | Error e) {
                // Offsets may have been given that the log will never hold. Only a new owner knows the true ones.
                log.fail(e);
                throw e;
            }
        }
    }

    private CompletableFuture<AppendResult> sequence(
            List<BatchBuilder> batches, @Nullable Receipt receipt, long started) {
        List<Batch> sequenced = new ArrayList<>(batches.size());
        long[] firstOffsets = new long[batches.size()];
        for (int index = 0; index < firstOffsets.length; index++) {
            sequenced.add(sequencer.sequence(batches.get(index)));
            firstOffsets[index] = sequenced.get(index).firstOffset();
        }
        return log.add(sequenced, receipt == null ? null : sequencer.remember(receipt), sequencer.timeMicros())
                .thenApply(durable -> {
                    meters.acks().recordSince(started);
                    return new AppendResult.Stored(firstOffsets);
                });
    }

    /** The producer's next sequence number, once everything before it is durable. */
    public CompletableFuture<Long> nextSequence(String producer) {
        synchronized (sequencer) {
            sequencer.tick();
            long next = sequencer.nextSequence(producer);
            return log.allDurable().thenApply(durable -> next);
        }
    }

    /** The committer is elsewhere, so the lake is asked how far it has come, but only when that matters. */
    private boolean isLogFull() throws RefusedException {
        long limit = ownerContext.limits().logBytes();
        if (feed.durableBytes() - committedBytes < limit) {
            return false;
        }
        Instant now = ownerContext.clock().instant();
        Instant due = requireNonNull(nextCommitLookup.get());
        if (now.isAfter(due) && nextCommitLookup.compareAndSet(due, now.plus(COMMIT_LOOKUP_INTERVAL))) {
            try {
                committedBytes = ownerContext
                        .lake()
                        .decisions(topic)
                        .last()
                        .orElseThrow()
                        .mark()
                        .bytes();
            } catch (IOException e) {
                throw RefusedException.of(e);
            }
        }
        return feed.durableBytes() - committedBytes >= limit;
    }

    /**
     * The batches of the next durable entry, or none if it is not at hand. No checkpoint barrier may part them.
     *
     * @throws IOException if this owner is fenced or broken; the topic then needs a new one
     */
    public List<TopicBatch> poll() throws IOException {
        IOException failed = failure;
        if (failed != null) {
            throw failed;
        }
        LogEntry entry = feed.poll();
        if (entry == null) {
            return List.of();
        }
        emitted = emitted.after(entry);
        List<Batch> batches = new ArrayList<>(entry.batches());
        if (batches.isEmpty() || (batches.get(0).partition() != 0 && entry.receipts().length > 0)) {
            batches.add(0, new Batch(0, -1, 0, NONE, 0, 0));
        }
        int number = definition().number();
        List<TopicBatch> out = new ArrayList<>(batches.size());
        for (Batch batch : batches) {
            out.add(new TopicBatch(topic, epoch, number, emitted, out.isEmpty() ? entry.receipts() : NONE, batch));
        }
        return out;
    }

    /** Refuses further appends, and completes when the earlier ones are durable. Polling goes on. */
    public CompletableFuture<@Nullable Void> drain() {
        synchronized (sequencer) {
            return log.drain("Weir is stopping");
        }
    }

    @Override
    public void close() {
        log.close("topic " + topic + " is restarting");
        feed.close();
        ended.complete(null);
    }

    /**
     * How far a topic's log goes.
     *
     * @param nextOffsets for each partition
     */
    public record Head(LogMark mark, long[] nextOffsets) {}

    private final class LogListener implements GroupCommit.Listener {
        @Override
        public void durable(LogEntry entry) {
            feed.add(entry);
            long now = System.currentTimeMillis();
            meters.messages().add(now, LogMark.START.after(entry).messages());
            meters.bytes().add(now, entry.size());
        }

        @Override
        public void failed(IOException cause) {
            failure = cause;
            ownerContext.wake().accept(topic);
            ended.complete(null);
        }
    }
}

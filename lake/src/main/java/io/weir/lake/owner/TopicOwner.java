package io.weir.lake.owner;

import static java.util.Objects.requireNonNull;

import io.weir.lake.commit.TopicBatch;
import io.weir.lake.decision.Completion;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.Fault;
import io.weir.lake.log.LogEntry;
import io.weir.lake.log.LogMark;
import io.weir.lake.log.LogStream;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Micros;
import io.weir.lake.metrics.Meters;
import io.weir.lake.resend.KeyIndex;
import io.weir.lake.resend.Receipt;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.store.Futures;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The owner of one topic for one epoch. Any thread may append to it, and one thread polls it. */
public final class TopicOwner implements AutoCloseable {
    private static final byte[] NONE = {};

    private final OwnerContext ownerContext;
    private final String topic;
    private final long epoch;
    private final Sequencer sequencer;
    private final EpochWriter log;
    private final LogFeed feed;
    private final Meters.Topic meters;
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private final CommitWatch commits;
    private final AtomicReference<TopicDefinition> definition;

    private final CompletionTracker completion;
    private final Queue<List<TopicBatch>> orders = new ConcurrentLinkedQueue<>();

    /** Keeps a successor from claiming a topic that is halfway removed. */
    private final Object removing = new Object();

    private volatile @Nullable IOException failure;
    private volatile Consumer<LogEntry> tail = entry -> {};
    private volatile long emission;
    private volatile TopicDefinition emittedUnder;
    private LogMark emitted;
    private long keysFrom;

    private TopicOwner(OwnerContext ownerContext, TopicDefinition definition, Recovery recovery, int failedEpochs) {
        this.ownerContext = ownerContext;
        this.topic = definition.name();
        this.definition = new AtomicReference<>(definition);
        this.epoch = recovery.claim().epoch();
        this.meters = ownerContext.lake().meters().of(topic);
        this.emitted = recovery.claim().mark();

        this.emission = epoch;
        this.emittedUnder = definition;
        this.sequencer = new Sequencer(topic, recovery, ownerContext);
        this.completion = new CompletionTracker(ownerContext.lake(), topic, recovery, sequencer);
        this.feed = new LogFeed(topic, ownerContext, recovery, this::fail);
        this.log = recovery.sharedLog().open(new LogStream(topic, epoch), recovery.head(), new LogListener());
        this.commits = new CommitWatch(ownerContext, topic, recovery.claim(), failedEpochs, new CommitsListener());
    }

    /**
     * Takes a topic from whoever had it, with everything that they acknowledged. Poll it once without being woken.
     *
     * @throws SupersededException if a later job has the lake
     */
    public static TopicOwner claim(OwnerContext ownerContext, TopicDefinition definition) throws IOException {
        return new TopicOwner(ownerContext, definition, Recovery.claim(ownerContext, definition, null), 0);
    }

    /**
     * Claims the topic again after this owner has failed. The job's other topics go on meanwhile.
     *
     * @return nothing if the topic has been removed
     * @throws FencedException if another task has the topic
     */
    public Optional<TopicOwner> successor() throws IOException {
        synchronized (removing) {
            Topics topics = ownerContext.lake().topics();
            Optional<TopicDefinition> stored = topics.latest(topic);
            if (stored.isEmpty() && topics.isRemoved(topic)) {
                return Optional.empty();
            }
            TopicDefinition latest = stored.orElse(definition());
            return Optional.of(new TopicOwner(
                    ownerContext, latest, Recovery.claim(ownerContext, latest, head()), commits.failedEpochs() + 1));
        }
    }

    /** Ends this owner, and the topic with all that it has, committed or not. Returns how many files it retired. */
    public int remove() throws IOException {
        synchronized (removing) {
            fail(new IOException("topic " + topic + " is being removed"));
            Futures.await(settled());
            return TopicRemoval.run(ownerContext, definition(), epoch);
        }
    }

    /** After its end, completes when none of its writes is on its way, or after a few seconds. A successor needs that. */
    public CompletableFuture<@Nullable Void> settled() {
        return log.settled().copy().completeOnTimeout(null, 5, TimeUnit.SECONDS);
    }

    /** What it writes to, with the other topics of its task. */
    public TaskLog taskLog() {
        return ownerContext.log();
    }

    /** Why this owner has ended, unless it was only closed. */
    public Optional<IOException> failure() {
        return Optional.ofNullable(failure);
    }

    /** As far as it has heard, which takes no reading. */
    public LogMark committed() {
        return commits.committed();
    }

    /** How many owners in a row before this one have committed nothing. */
    public int failedEpochs() {
        return commits.failedEpochs();
    }

    /** Call after each checkpoint, so that the owner learns what its commit came to. */
    public void checkpointed() {
        ownerContext.log().trimSoon();
        if (commits.committed().entries() < feed.head().mark().entries()) {
            commits.lookSoon();
        }
    }

    /** Has it learn of each commit as soon as it can, which takes more reading, and then run this, which must not block. */
    public void afterEachCommit(Runnable follower) {
        commits.afterEachCommit(follower);
    }

    /** Gives each entry to one follower, as soon as {@link #head} has it. It must not block. */
    public void afterEachEntry(Consumer<LogEntry> follower) {
        tail = follower;
    }

    /** For one who has found a later epoch in the lake, which an idle owner would not notice. */
    public void replaced() {
        commits.lookSoon();
    }

    private void fail(IOException cause) {
        log.fail(cause);
    }

    public TopicDefinition definition() {
        return requireNonNull(definition.get());
    }

    /** Moves to a stored definition, if it is a later one. */
    public void redefine(TopicDefinition stored) {
        definition.accumulateAndGet(stored, (known, given) -> given.number() > known.number() ? given : known);
    }

    /** All that is uncommitted is being written under this definition, or a later one. */
    public TopicDefinition emittedUnder() {
        return emittedUnder;
    }

    /** Has all that is uncommitted written anew, under the present definition. No publisher or subscriber notices. */
    public void replay() throws IOException {
        Decisions decisions = ownerContext.lake().decisions(topic);
        Decision last;
        do {
            last = decisions.last().orElseThrow();
            decisions.finish(last);
        } while (last.epoch() == epoch && !decisions.decide(last.next().replay().build()));
        // A decision whose write seemed to fail is found in the same way, after the next checkpoint.
        commits.look();
    }

    private synchronized void follow(Decision decision) {
        if (decision.emission() > emission) {
            emission = decision.emission();
            emittedUnder = definition();
            emitted = decision.mark();
            feed.rewind(emitted.entries());
        }
    }

    public long epoch() {
        return epoch;
    }

    /** Whether it was this owner that emitted the batch. */
    public boolean hasEmitted(TopicBatch batch) {
        return batch.epoch() >= epoch && batch.epoch() <= emission;
    }

    /** A time after that of every message so far. No later message gets an earlier one from this owner. */
    public Instant now() {
        synchronized (sequencer) {
            return Micros.toInstant(sequencer.advance());
        }
    }

    /**
     * How far the topic is complete. That never goes back, also from one owner to the next. It reads the lake.
     *
     * @param wanted a time that the answer reaches if it can; otherwise that of an idle topic may be a second old
     */
    public Completion completion(Instant wanted) throws IOException {
        return completion.look(Micros.of(wanted));
    }

    /** Sends an order to so many of the writing tasks, each with the number of its share. */
    public void handOut(String order, int shares) {
        orders.add(IntStream.range(0, shares)
                .mapToObj(share -> new TopicBatch(
                        topic, epoch, 0, LogMark.START, NONE, new Batch(share, -1, 0, NONE, 0, 0), order))
                .toList());
        ownerContext.wake().accept(topic);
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

    /** Completes when this owner is closed, fenced or broken. The topic's next owner may be on another machine. */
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
        while (true) {
            KeyIndex keys = sequencer.committedKeys();
            Optional<Receipt> committed = findKey(keys, receipt);
            synchronized (sequencer) {
                // Or the key may have left the heap for a later index meanwhile.
                if (keys.equals(sequencer.committedKeys())) {
                    return append(batches, receipt, committed, full, started);
                }
            }
        }
    }

    /** It may read the lake, so no lock is held. */
    private Optional<Receipt> findKey(KeyIndex keys, @Nullable Receipt receipt) throws RefusedException {
        try {
            try {
                return receipt != null && receipt.producer().startsWith(Receipt.REQUEST)
                        ? keys.find(receipt)
                        : Optional.empty();
            } catch (NoSuchFileException merged) {
                commits.look();
                if (keys.equals(sequencer.committedKeys())) {
                    throw merged;
                }
                return Optional.empty();
            }
        } catch (IOException e) {
            throw new RefusedException(
                    RefusedException.Reason.UNAVAILABLE,
                    "cannot look up the Idempotency-Key: " + FailureText.of(e)
                            + (Fault.isDamage(e) ? "; run weir repair" : ""));
        }
    }

    private CompletableFuture<AppendResult> append(
            List<BatchBuilder> batches,
            @Nullable Receipt receipt,
            Optional<Receipt> committed,
            boolean full,
            long started)
            throws RefusedException {
        log.checkWritable();
        sequencer.tick();
        Optional<Receipt> original = receipt == null ? Optional.empty() : sequencer.original(receipt, committed);
        if (original.isPresent()) {
            AppendResult duplicate = new AppendResult.Duplicate(original.get().rejected());
            return log.allDurable().thenApply(durable -> duplicate);
        }
        if (batches.isEmpty() && receipt == null) {
            return CompletableFuture.completedFuture(new AppendResult.Stored(new long[0]));
        }
        return writing(full, () -> sequence(batches, receipt, started));
    }

    /** As {@link #append}, for producers that choose partitions and count for each. All go into one write. */
    public CompletableFuture<List<PartitionAppend.Result>> appendEach(List<PartitionAppend> appends)
            throws RefusedException {
        boolean full = isLogFull();
        long started = System.nanoTime();
        synchronized (sequencer) {
            log.checkWritable();
            sequencer.tick();
            return writing(full, () -> {
                List<Batch> sequenced = new ArrayList<>();
                List<Receipt> issued = new ArrayList<>();
                List<PartitionAppend.Result> results = appends.stream()
                        .map(append -> sequencer.place(append, sequenced, issued))
                        .toList();
                return (sequenced.isEmpty() ? log.allDurable() : write(sequenced, issued, started))
                        .thenApply(durable -> results);
            });
        }
    }

    private <T> T writing(boolean full, Supplier<T> step) throws RefusedException {
        if (full) {
            throw new RefusedException(
                    RefusedException.Reason.OVERLOADED,
                    "topic " + topic + " has " + ownerContext.limits().logBytes()
                            + " bytes of uncommitted log, which is limits.log; its commits are behind or held");
        }
        try {
            return step.get();
        } catch (RuntimeException | Error e) {
            // Offsets may have been given that the log will never hold. Only a new owner knows the true ones.
            log.fail(new IOException("cannot append to topic " + topic + ": " + e, e));
            throw e;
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
        return write(sequenced, receipt == null ? List.of() : List.of(sequencer.remember(receipt)), started)
                .thenApply(durable -> new AppendResult.Stored(firstOffsets));
    }

    private CompletableFuture<?> write(List<Batch> sequenced, List<Receipt> issued, long started) {
        return log.add(sequenced, issued, sequencer.timeMicros())
                .thenRun(() -> meters.acks().recordSince(started));
    }

    /** Starts a new file of the log. Once the entry with the number that it gives is committed, no earlier one needs to stay. */
    public CompletableFuture<Long> rollLog() throws RefusedException {
        synchronized (sequencer) {
            log.checkWritable();
            sequencer.tick();
            return log.roll(sequencer.timeMicros());
        }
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
        if (feed.durableBytes() - commits.committed().bytes() < limit) {
            return false;
        }
        try {
            commits.lookIfDue();
        } catch (IOException e) {
            throw RefusedException.of(e);
        }
        return feed.durableBytes() - commits.committed().bytes() >= limit;
    }

    /** The batches of the next durable entry, or none if it is not at hand. No checkpoint barrier may part them. */
    public synchronized List<TopicBatch> poll() {
        if (!orders.isEmpty()) {
            return orders.remove();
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
            out.add(new TopicBatch(topic, emission, number, emitted, out.isEmpty() ? entry.receipts() : NONE, batch));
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
        log.close();
        feed.close();
        commits.close();
        synchronized (sequencer) {
            sequencer.close();
        }
        ended.complete(null);
    }

    /**
     * How far a topic's log goes.
     *
     * @param nextOffsets for each partition
     */
    public record Head(LogMark mark, long[] nextOffsets) {}

    private final class LogListener implements EpochWriter.Listener {
        @Override
        public void durable(LogEntry entry) {
            feed.add(entry);
            tail.accept(entry);
            long now = System.currentTimeMillis();
            meters.messages().add(now, LogMark.START.after(entry).messages());
            meters.bytes().add(now, entry.size());
        }

        @Override
        public void failed(IOException cause) {
            if (!ended.isDone()) {
                failure = cause;
            }
            ended.complete(null);
        }
    }

    private final class CommitsListener implements CommitWatch.Listener {
        @Override
        public void committed(Decision decision) throws IOException {
            follow(decision);
            KeyIndex keys = sequencer.committedKeys().advanceTo(decision.keys());
            synchronized (sequencer) {
                if (decision.number() > keysFrom) {
                    keysFrom = decision.number();
                    sequencer.committed(keys, decision.mark());
                }
            }
        }

        @Override
        public void ended(IOException cause) {
            fail(cause);
        }
    }
}

package io.weir.upkeep;

import io.weir.lake.Lake;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.commit.ErasedMeanwhileException;
import io.weir.lake.commit.ReplacedException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.error.SupersededException;
import io.weir.lake.log.FencedException;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.task.Scheduler;
import io.weir.upkeep.compaction.Compactor;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.upkeep.compaction.MergePolicy;
import io.weir.upkeep.erasure.Erasure;
import io.weir.upkeep.unique.UniqueViews;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the upkeep of each topic that this JVM owns: retention now and then, and backfills and compaction after commits. */
public final class UpkeepScheduler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(UpkeepScheduler.class);
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final int TIDIES_AT_ONCE = 4;
    private static final int FILLS_AT_ONCE = 2;
    private static final int DEDUPLICATIONS_AT_ONCE = 4;
    private static final Duration COMPLETION_PAUSE = Duration.ofSeconds(5);
    /** Of an idle topic, whose files still become due by their age. */
    private static final Duration MERGE_PAUSE = Duration.ofMinutes(10);

    private static final int FAILURES_TO_TELL = 3;
    private static final Duration CLOSING = Duration.ofSeconds(5);

    private final Lake lake;
    private final Supplier<UpkeepSettings> settings;
    private final CommitListener listener;
    private final UpkeepHost host;
    private final InstantSource clock;
    private final Scheduler scheduler = Scheduler.threads("weir-upkeep");
    private final Scheduler settling = scheduler.atMost(TIDIES_AT_ONCE);
    private final Semaphore tidies = new Semaphore(TIDIES_AT_ONCE);
    private final Semaphore fills = new Semaphore(FILLS_AT_ONCE);
    private final Semaphore deduplications = new Semaphore(DEDUPLICATIONS_AT_ONCE);
    private final Semaphore completions = new Semaphore(TIDIES_AT_ONCE);
    private final Semaphore merges = new Semaphore(MemoryBudget.MERGES_AT_ONCE, true);
    private final Map<TopicOwner, ScheduledTopic> topics = new ConcurrentHashMap<>();
    private volatile boolean closed;
    private volatile Instant stopsAt = Instant.MAX;

    public UpkeepScheduler(
            Lake lake,
            Supplier<UpkeepSettings> settings,
            CommitListener listener,
            UpkeepHost host,
            InstantSource clock) {
        this.lake = lake;
        this.host = host;
        this.settings = settings;
        this.listener = listener;
        this.clock = clock;
    }

    /** The one upkeep of this owner's topic, which ends with the owner. */
    public TopicUpkeep upkeepOf(TopicOwner owner) {
        return scheduled(owner).upkeep;
    }

    /** For {@code weir compact}, which takes one of the turns of the background's merges. */
    public Compactor.Round compact(TopicUpkeep upkeep, FileMerger.Progress progress) throws IOException {
        merges.acquireUninterruptibly();
        try {
            return upkeep.compact(progress);
        } finally {
            merges.release();
        }
    }

    /** For a job that stops. It gives up at the deadline, or waits until then for work that is under way. */
    public void deduplicate(TopicOwner owner, Instant deadline) throws IOException {
        TopicUpkeep upkeep = upkeepOf(owner);
        if (!UniqueViews.among(upkeep.tables()).isEmpty()) {
            stopsAt = deadline;
            upkeep.deduplicate(this::checkDeadline);
        }
    }

    private void checkDeadline() throws IOException {
        if (clock.instant().isAfter(stopsAt)) {
            throw new InterruptedIOException("its index takes too long to build");
        }
    }

    /** Keeps up these owners' topics from now on. */
    public void watch(Supplier<List<TopicOwner>> owners) {
        topics.entrySet().removeIf(entry -> entry.getValue().closeIfEnded());
        if (closed) {
            return;
        }
        scheduler.schedule(TICK, () -> watch(owners));
        List<ScheduledTopic> owned = owners.get().stream().map(this::scheduled).toList();
        owned.forEach(ScheduledTopic::settleOnce);
        start(owned.stream().map(topic -> topic.deduplication), deduplications);
        start(owned.stream().map(topic -> topic.tidy), tidies);
        start(owned.stream().flatMap(topic -> Stream.of(topic.erase, topic.merge)), merges);
        start(owned.stream().map(topic -> topic.fill), fills);
        start(owned.stream().map(topic -> topic.completion), completions);
    }

    private void start(Stream<Chore> chores, Semaphore turns) {
        Queue<Chore> due = chores.filter(Chore::isDue)
                .map(chore -> Map.entry(chore.lastRun, chore))
                .sorted(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue)
                .collect(Collectors.toCollection(ConcurrentLinkedQueue::new));
        for (int left = due.size(); left > 0 && !turns.hasQueuedThreads() && turns.tryAcquire(); left--) {
            scheduler.execute(() -> {
                try {
                    for (Chore chore = due.poll(); chore != null && !closed; chore = due.poll()) {
                        chore.runIfDue();
                    }
                } finally {
                    turns.release();
                }
            });
        }
    }

    private ScheduledTopic scheduled(TopicOwner owner) {
        return topics.computeIfAbsent(
                owner,
                key -> new ScheduledTopic(new TopicUpkeep(lake, key, settings, listener, host, clock, settling)));
    }

    /** Waits a moment for work under way, so that a clean stop leaves nothing staged or half committed. */
    @Override
    public void close() {
        closed = true;
        try {
            awaitIdle(merges, MemoryBudget.MERGES_AT_ONCE);
            awaitIdle(fills, FILLS_AT_ONCE);
            awaitIdle(tidies, TIDIES_AT_ONCE);
            awaitIdle(deduplications, DEDUPLICATIONS_AT_ONCE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        topics.values().forEach(scheduled -> scheduled.upkeep.close());
    }

    private static void awaitIdle(Semaphore turns, int all) throws InterruptedException {
        if (turns.tryAcquire(all, CLOSING.toMillis(), TimeUnit.MILLISECONDS)) {
            turns.release(all);
        }
    }

    private final class ScheduledTopic {
        private final TopicUpkeep upkeep;
        private final Chore tidy;
        private final Chore merge;
        private final Chore fill;
        private final Chore completion;
        private final Chore erase;
        private final Chore deduplication;
        private final AtomicBoolean settled = new AtomicBoolean();

        ScheduledTopic(TopicUpkeep upkeep) {
            this.upkeep = upkeep;
            this.tidy = new Tidy(upkeep);
            this.merge = new Merge(upkeep);
            this.fill = new Fill(upkeep);
            this.completion = new SaveCompletion(upkeep);
            this.erase = new Erase(upkeep);
            this.deduplication = new Deduplication(upkeep);
        }

        /** The catalogs may lack the last commit, or a table that this start has declared, and no commit need follow. */
        void settleOnce() {
            if (!settled.getAndSet(true)) {
                upkeep.settle();
            }
        }

        boolean closeIfEnded() {
            boolean ended = upkeep.owner().ended().isDone();
            if (ended) {
                upkeep.close();
            }
            return ended;
        }
    }

    /** One kind of work on one topic, which never runs twice at once. */
    private abstract class Chore {
        final TopicUpkeep upkeep;
        final String topic;
        volatile Instant due = Instant.MIN;
        final AtomicInteger failures = new AtomicInteger();
        private final Semaphore idle = new Semaphore(1);
        private volatile Instant lastRun = Instant.MIN;
        private volatile int definition;

        Chore(TopicUpkeep upkeep) {
            this.upkeep = upkeep;
            this.topic = upkeep.owner().definition().name();
        }

        /** A new definition may bring the work forward, or mend what made it fail. */
        boolean isDue() {
            return !clock.instant().isBefore(due) || upkeep.owner().definition().number() != definition;
        }

        /** Also sets when it is next due. */
        abstract void run() throws IOException;

        abstract void failed(String cause);

        final void checkAlive() throws IOException {
            checkDeadline();
            if (closed || upkeep.owner().ended().isDone()) {
                throw new InterruptedIOException("topic " + topic + " is stopping");
            }
        }

        final void backOff() {
            due = clock.instant()
                    .plus(Collections.min(List.of(MERGE_PAUSE, TICK.multipliedBy(1L << Math.min(failures.get(), 10)))));
        }

        final void runIfDue() {
            if (!isDue() || !idle.tryAcquire()) {
                return;
            }
            try {
                lastRun = clock.instant();
                definition = upkeep.owner().definition().number();
                run();
                failures.set(0);
            } catch (ReplacedException | SupersededException | FencedException e) {
                LOG.debug("The upkeep has passed to another owner", e);
                upkeep.owner().replaced();
            } catch (ErasedMeanwhileException e) {
                due = Instant.MIN;
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                if (!closed && !upkeep.owner().ended().isDone()) {
                    if (failures.incrementAndGet() == 1) {
                        LOG.warn("The upkeep of topic {} failed", topic, e);
                    }
                    failed(FailureText.of(e));
                }
                upkeep.settle();
            } finally {
                idle.release();
            }
        }
    }

    private final class Tidy extends Chore {
        Tidy(TopicUpkeep upkeep) {
            super(upkeep);
        }

        @Override
        void run() throws IOException {
            due = clock.instant().plus(upkeep.pause());
            upkeep.tidy();
        }

        @Override
        void failed(String cause) {
            if (failures.get() == 1) {
                OperatorLog.warn("cannot apply retention to topic " + topic + ": " + cause + "; will keep trying");
            }
        }
    }

    private final class Merge extends Chore {
        private volatile long seen = -1;

        Merge(TopicUpkeep upkeep) {
            super(upkeep);
        }

        @Override
        boolean isDue() {
            return super.isDue() || (failures.get() == 0 && upkeep.version() != seen);
        }

        @Override
        void run() throws IOException {
            boolean changed = seen != upkeep.version();
            seen = upkeep.version();
            boolean more = upkeep.mergeDue(this::checkAlive).hadWork();
            due = clock.instant().plus(more ? Duration.ZERO : changed ? MergePolicy.WAIT : MERGE_PAUSE);
            lake.meters().of(topic).compactionFailure(null);
        }

        @Override
        void failed(String cause) {
            backOff();
            if (failures.get() == FAILURES_TO_TELL) {
                OperatorLog.warn("cannot compact topic " + topic + ": " + cause + "; will keep trying");
            }
            lake.meters().of(topic).compactionFailure(failures.get() >= FAILURES_TO_TELL ? cause : null);
        }
    }

    private final class Fill extends Chore {
        private volatile long seen = -1;

        Fill(TopicUpkeep upkeep) {
            super(upkeep);
        }

        @Override
        boolean isDue() {
            return super.isDue() || (failures.get() == 0 && upkeep.version() != seen);
        }

        @Override
        void run() throws IOException {
            seen = upkeep.version();
            due = Instant.MAX;
            upkeep.fillDue(progress -> checkAlive());
        }

        @Override
        void failed(String cause) {
            backOff();
            if (failures.get() == 1) {
                OperatorLog.warn("cannot backfill topic " + topic + ": " + cause + "; will keep trying");
            }
        }
    }

    private final class Deduplication extends Chore {
        private volatile long seen = -1;

        Deduplication(TopicUpkeep upkeep) {
            super(upkeep);
        }

        @Override
        boolean isDue() {
            return super.isDue() || (failures.get() == 0 && upkeep.version() != seen);
        }

        @Override
        void run() throws IOException {
            seen = upkeep.version();
            due = Instant.MAX;
            if (!UniqueViews.among(upkeep.tables()).isEmpty()) {
                // Queries wait for this, so the next tick is too late.
                upkeep.owner().afterEachCommit(() -> start(Stream.of(this), deduplications));
            }
            upkeep.deduplicate(this::checkAlive);
        }

        @Override
        void failed(String cause) {
            backOff();
            if (failures.get() == 1) {
                OperatorLog.warn("cannot update a keyed table of topic " + topic + ": " + cause + "; will keep trying");
            }
        }
    }

    private final class Erase extends Chore {
        Erase(TopicUpkeep upkeep) {
            super(upkeep);
            lake.meters().of(topic).erasureFailure(null);
        }

        @Override
        boolean isDue() {
            return upkeep.erasures().isPending() && super.isDue();
        }

        @Override
        void run() throws IOException {
            if (upkeep.advanceErasures(this::checkAlive) == Erasure.Stage.AWAITING_COMMIT) {
                host.commitSoon();
            }
            lake.meters().of(topic).erasureFailure(null);
        }

        @Override
        void failed(String cause) {
            backOff();
            if (failures.get() == FAILURES_TO_TELL) {
                OperatorLog.warn("cannot finish an erasure of topic " + topic + ": " + cause + "; will keep trying");
            }
            lake.meters().of(topic).erasureFailure(failures.get() >= FAILURES_TO_TELL ? cause : null);
        }
    }

    private final class SaveCompletion extends Chore {
        SaveCompletion(TopicUpkeep upkeep) {
            super(upkeep);
        }

        @Override
        void run() throws IOException {
            due = clock.instant().plus(COMPLETION_PAUSE);
            upkeep.saveCompletion();
        }

        @Override
        void failed(String cause) {
            // Only watermarks wait, and whatever keeps this from the lake shows in status.
        }
    }
}

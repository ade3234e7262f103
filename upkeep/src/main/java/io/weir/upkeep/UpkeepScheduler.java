package io.weir.upkeep;

import io.weir.lake.Lake;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.commit.ReplacedException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.error.SupersededException;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.Compaction;
import io.weir.upkeep.compaction.Compactor;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.upkeep.compaction.MergePolicy;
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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the upkeep of each topic that this JVM owns: retention now and then, and compaction after commits. */
public final class UpkeepScheduler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(UpkeepScheduler.class);
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final int TIDIES_AT_ONCE = 4;
    /** Of an idle topic, whose files still become due by their age. */
    private static final Duration MERGE_PAUSE = Duration.ofMinutes(10);

    private static final int FAILURES_TO_TELL = 3;
    private static final Duration CLOSING = Duration.ofSeconds(5);

    private final Lake lake;
    private final Compaction compaction;
    private final CommitListener listener;
    private final InstantSource clock;
    private final Scheduler scheduler = Scheduler.threads("weir-upkeep");
    private final Semaphore tidies = new Semaphore(TIDIES_AT_ONCE);
    private final Semaphore merges = new Semaphore(MemoryBudget.MERGES_AT_ONCE, true);
    private final Map<TopicOwner, ScheduledTopic> topics = new ConcurrentHashMap<>();
    private volatile boolean closed;

    /** @param compaction for topics that have no setting of their own */
    public UpkeepScheduler(Lake lake, Compaction compaction, CommitListener listener, InstantSource clock) {
        this.lake = lake;
        this.compaction = compaction;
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

    /** Keeps up these owners' topics from now on. */
    public void watch(Supplier<List<TopicOwner>> owners) {
        topics.entrySet().removeIf(entry -> entry.getValue().closeIfEnded());
        if (closed) {
            return;
        }
        scheduler.schedule(TICK, () -> watch(owners));
        List<ScheduledTopic> owned = owners.get().stream().map(this::scheduled).toList();
        start(owned.stream().map(topic -> topic.tidy), tidies);
        start(owned.stream().map(topic -> topic.merge), merges);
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
                owner, key -> new ScheduledTopic(new TopicUpkeep(lake, key, compaction, listener, clock, scheduler)));
    }

    /** Waits a moment for work under way, so that a clean stop leaves nothing staged or half committed. */
    @Override
    public void close() {
        closed = true;
        try {
            if (merges.tryAcquire(MemoryBudget.MERGES_AT_ONCE, CLOSING.toMillis(), TimeUnit.MILLISECONDS)) {
                merges.release(MemoryBudget.MERGES_AT_ONCE);
            }
            if (tidies.tryAcquire(TIDIES_AT_ONCE, CLOSING.toMillis(), TimeUnit.MILLISECONDS)) {
                tidies.release(TIDIES_AT_ONCE);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        topics.values().forEach(scheduled -> scheduled.upkeep.close());
    }

    private final class ScheduledTopic {
        private final TopicUpkeep upkeep;
        private final Chore tidy;
        private final Chore merge;

        ScheduledTopic(TopicUpkeep upkeep) {
            this.upkeep = upkeep;
            this.tidy = new Tidy(upkeep);
            this.merge = new Merge(upkeep);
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

        Chore(TopicUpkeep upkeep) {
            this.upkeep = upkeep;
            this.topic = upkeep.owner().definition().name();
        }

        boolean isDue() {
            return !clock.instant().isBefore(due);
        }

        /** Also sets when it is next due. */
        abstract void run() throws IOException;

        abstract void failed(String cause);

        final void runIfDue() {
            if (!isDue() || !idle.tryAcquire()) {
                return;
            }
            try {
                lastRun = clock.instant();
                run();
                failures.set(0);
            } catch (ReplacedException | SupersededException e) {
                LOG.debug("The upkeep has passed to another owner", e);
                upkeep.owner().replaced();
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

        private void checkAlive() throws IOException {
            if (closed || upkeep.owner().ended().isDone()) {
                throw new InterruptedIOException("topic " + topic + " is stopping");
            }
        }

        @Override
        void failed(String cause) {
            due = clock.instant()
                    .plus(Collections.min(List.of(MERGE_PAUSE, TICK.multipliedBy(1L << Math.min(failures.get(), 10)))));
            if (failures.get() == FAILURES_TO_TELL) {
                OperatorLog.warn("cannot compact topic " + topic + ": " + cause + "; will keep trying");
            }
            lake.meters().of(topic).compactionFailure(failures.get() >= FAILURES_TO_TELL ? cause : null);
        }
    }
}

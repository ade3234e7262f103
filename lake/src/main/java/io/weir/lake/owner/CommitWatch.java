package io.weir.lake.owner;

import static java.util.Objects.requireNonNull;

import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.FencedException;
import io.weir.lake.log.LogMark;
import io.weir.lake.task.RetriedTask;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * How an owner hears from the committer, which may be on another machine: it reads the last decision. An idle topic
 * whose messages are all committed reads nothing.
 */
final class CommitWatch {
    private static final Duration LOOKUP_INTERVAL = Duration.ofMillis(250);

    /** Most commits are over by then. A slower one is seen after the next checkpoint. */
    private static final Duration AFTER_CHECKPOINT = Duration.ofSeconds(1);

    private static final Duration FIRST_EAGER_LOOK = Duration.ofMillis(40);

    private static final int MAX_DOUBLINGS = 6;

    private final OwnerContext context;
    private final String topic;
    private final long epoch;
    private final Listener listener;
    private final RetriedTask task;
    private final AtomicReference<Instant> nextLookup = new AtomicReference<>(Instant.MIN);
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private final Instant claimedAt;
    private volatile LogMark committed;
    private volatile int failedEpochs;
    private volatile @Nullable Runnable follower;
    private long seen;

    /** @param failedEpochs how many owners in a row before this one have committed nothing */
    CommitWatch(OwnerContext context, String topic, Decision claim, int failedEpochs, Listener listener) {
        this.context = context;
        this.topic = topic;
        this.epoch = claim.epoch();
        this.listener = listener;
        this.committed = claim.mark();
        this.failedEpochs = failedEpochs;
        this.claimedAt = context.clock().instant();
        this.task = new RetriedTask("read the last decision of topic " + topic, context.scheduler(), this::look);
    }

    LogMark committed() {
        return committed;
    }

    int failedEpochs() {
        return failedEpochs;
    }

    void afterEachCommit(Runnable next) {
        follower = next;
    }

    /** Again and again, at longer pauses, until a commit is seen or the usual look is near. */
    private void lookEagerly(Duration pause, LogMark before) {
        context.scheduler().schedule(pause, () -> {
            if (committed.equals(before)) {
                task.request();
                if (pause.multipliedBy(4).compareTo(AFTER_CHECKPOINT) < 0) {
                    lookEagerly(pause.multipliedBy(3).dividedBy(2), before);
                }
            }
        });
    }

    void lookSoon() {
        if (follower != null) {
            lookEagerly(FIRST_EAGER_LOOK, committed);
        }
        if (!scheduled.getAndSet(true)) {
            context.scheduler().schedule(AFTER_CHECKPOINT, () -> {
                scheduled.set(false);
                task.request();
            });
        }
    }

    /** For a caller that is kept waiting by what is known. Most calls return at once. */
    void lookIfDue() throws IOException {
        Instant now = context.clock().instant();
        Instant due = requireNonNull(nextLookup.get());
        if (now.isAfter(due) && nextLookup.compareAndSet(due, now.plus(LOOKUP_INTERVAL))) {
            look();
        }
    }

    void look() throws IOException {
        Decisions decisions = context.lake().decisions(topic);
        long number = 0;
        try {
            Decision last = decisions
                    .last()
                    .orElseThrow(() -> new CorruptLakeException(Layout.privateTopic(topic), "has no decisions"));
            number = last.number();
            if (last.epoch() != epoch) {
                listener.ended(new FencedException(Layout.privateTopic(topic)));
                return;
            }
            if (isSeenBefore(number)) {
                // If the committer cannot finish it because the lake is damaged, the topic must close.
                decisions.finish(last);
            }
            listener.committed(last);
            advance(last);
        } catch (IOException e) {
            if (!Fault.isDamage(e) || (number > 0 && decisions.chain().has(number + 1))) {
                throw e;
            }
            listener.ended(e);
        }
    }

    private synchronized boolean isSeenBefore(long number) {
        boolean before = seen == number;
        seen = number;
        return before;
    }

    private void advance(Decision last) {
        synchronized (this) {
            if (last.mark().entries() > committed.entries()) {
                committed = last.mark();
                failedEpochs = 0;
                Optional.ofNullable(follower).ifPresent(Runnable::run);
            }
        }
        // Each new owner replays the log, so where writing keeps failing, this one goes on taking messages for longer.
        Duration patience = Duration.ofSeconds((1L << Math.min(failedEpochs, MAX_DOUBLINGS)) - 1);
        if (last.failure() != null && !context.clock().instant().isBefore(claimedAt.plus(patience))) {
            listener.ended(new IOException(last.failure()));
        }
    }

    void close() {
        task.close();
    }

    interface Listener {
        /** Calls may overlap, and come out of order. */
        void committed(Decision decision) throws IOException;

        /** This epoch will commit nothing more. */
        void ended(IOException cause);
    }
}

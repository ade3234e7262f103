package io.weir.upkeep;

import io.weir.lake.Lake;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.commit.ReplacedException;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.error.SupersededException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.task.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the upkeep of each topic that this JVM owns now and then, whether the topic is busy or idle. */
public final class UpkeepScheduler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(UpkeepScheduler.class);
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final int ROUNDS_AT_ONCE = 4;

    private final Lake lake;
    private final CommitListener listener;
    private final InstantSource clock;
    private final Scheduler scheduler = Scheduler.threads("weir-upkeep");
    private final Semaphore rounds = new Semaphore(ROUNDS_AT_ONCE);
    private final Map<TopicOwner, ScheduledTopic> topics = new ConcurrentHashMap<>();
    private volatile boolean closed;

    public UpkeepScheduler(Lake lake, CommitListener listener, InstantSource clock) {
        this.lake = lake;
        this.listener = listener;
        this.clock = clock;
    }

    /** The one upkeep of this owner's topic, which ends with the owner. */
    public TopicUpkeep upkeepOf(TopicOwner owner) {
        return scheduled(owner).upkeep;
    }

    /** Tidies these owners' topics from now on. */
    public void watch(Supplier<List<TopicOwner>> owners) {
        topics.entrySet().removeIf(entry -> entry.getValue().closeIfEnded());
        if (closed) {
            return;
        }
        scheduler.schedule(TICK, () -> watch(owners));
        Instant now = clock.instant();
        Queue<ScheduledTopic> due = owners.get().stream()
                .map(this::scheduled)
                .filter(scheduled -> !now.isBefore(scheduled.due))
                .sorted(Comparator.comparing(scheduled -> scheduled.due))
                .collect(Collectors.toCollection(ConcurrentLinkedQueue::new));
        for (int left = due.size(); left > 0 && rounds.tryAcquire(); left--) {
            scheduler.execute(() -> tidyAll(due));
        }
    }

    private void tidyAll(Queue<ScheduledTopic> due) {
        try {
            for (ScheduledTopic scheduled = due.poll(); scheduled != null && !closed; scheduled = due.poll()) {
                scheduled.tidyIfDue();
            }
        } finally {
            rounds.release();
        }
    }

    private ScheduledTopic scheduled(TopicOwner owner) {
        return topics.computeIfAbsent(
                owner, key -> new ScheduledTopic(new TopicUpkeep(lake, key, listener, clock, scheduler)));
    }

    @Override
    public void close() {
        closed = true;
        topics.values().forEach(scheduled -> scheduled.upkeep.close());
    }

    /** A topic, and when it is next tidied. */
    private final class ScheduledTopic {
        private final TopicUpkeep upkeep;
        private final Semaphore idle = new Semaphore(1);
        private volatile Instant due = Instant.MIN;
        private boolean failing;

        ScheduledTopic(TopicUpkeep upkeep) {
            this.upkeep = upkeep;
        }

        void tidyIfDue() {
            if (clock.instant().isBefore(due) || !idle.tryAcquire()) {
                return;
            }
            try {
                due = clock.instant().plus(upkeep.pause());
                upkeep.tidy();
                failing = false;
            } catch (ReplacedException | SupersededException e) {
                LOG.debug("The upkeep has passed to another owner", e);
                upkeep.owner().replaced();
            } catch (IOException | RuntimeException e) {
                failed(e);
            } finally {
                idle.release();
            }
        }

        private void failed(Exception failure) {
            String topic = upkeep.owner().definition().name();
            if (!failing && !closed) {
                OperatorLog.warn("cannot apply retention to topic " + topic + ": " + FailureText.of(failure)
                        + "; will keep trying");
                LOG.warn("Cannot tidy topic {}", topic, failure);
            }
            failing = true;
            upkeep.settle();
        }

        boolean closeIfEnded() {
            boolean ended = upkeep.owner().ended().isDone();
            if (ended) {
                upkeep.close();
            }
            return ended;
        }
    }
}

package io.weir.lake.commit;

import io.weir.lake.Lake;
import io.weir.lake.task.RetriedTask;
import io.weir.lake.task.Scheduler;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Commits proposals, each topic on its own and in the background, so that one that fails or is slow delays no other.
 *
 * <p>It assumes only that each proposal is a consistent cut, and that a topic's proposals come in order. It may be
 * dropped at any moment with any amount of work undone: the next owner of each topic finishes what was decided, and
 * replays the rest from the log.
 */
public final class Committer implements AutoCloseable {
    private static final int COMMITS_AT_ONCE = 32;

    private final Lake lake;
    private final Scheduler commits;
    private final Scheduler notifications;
    private final InstantSource clock;
    private final Duration resendWindow;
    private final CommitListener listener;
    private final Map<String, TopicTasks> topics = new ConcurrentHashMap<>();

    public Committer(
            Lake lake, Scheduler scheduler, InstantSource clock, Duration resendWindow, CommitListener listener) {
        this.lake = lake;
        // A bucket's requests are mostly waiting, and a folder's mostly work.
        int atOnce = lake.store().canAppend() ? COMMITS_AT_ONCE / 4 : COMMITS_AT_ONCE;
        this.commits = scheduler.atMost(atOnce);
        this.notifications = scheduler.atMost(atOnce);
        this.clock = clock;
        this.resendWindow = resendWindow;
        this.listener = listener;
    }

    /** Takes a proposal whose checkpoint has completed. */
    public void submit(Proposal proposal) {
        TopicTasks tasks = tasks(proposal.topic());
        tasks.committer().add(proposal);
        tasks.commit().request();
    }

    private TopicTasks tasks(String topic) {
        return topics.computeIfAbsent(topic, name -> {
            RetriedTask notification = new RetriedTask(
                    "update the metadata of topic " + name, notifications, () -> listener.committed(name));
            CommitTimer timer = new CommitTimer(lake.meters().of(name));
            TopicCommitter committer = new TopicCommitter(lake, name, clock, resendWindow, () -> {
                timer.finished();
                notification.request();
            });
            return new TopicTasks(
                    committer,
                    new RetriedTask("commit topic " + name, commits, () -> timer.time(committer::commit)),
                    notification);
        });
    }

    @Override
    public void close() {
        for (TopicTasks tasks : topics.values()) {
            tasks.commit().close();
            // The listener may have retries of its own, which would go on for minutes against a closed store.
            tasks.notification().abort();
        }
    }

    private record TopicTasks(TopicCommitter committer, RetriedTask commit, RetriedTask notification) {}
}

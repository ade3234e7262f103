package io.weir.sinks.delivery;

import io.grpc.Status;
import io.weir.api.v1.Start;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupState.Policy;
import io.weir.lake.group.GroupState.Progress;
import io.weir.lake.store.Futures;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Loads and saves one group in the background, and knows whether it has changed since. A group with no name is never
 * saved. Only the group's mailbox calls it, and each call that returns a future only within a step.
 */
final class GroupSaver {
    private static final int MAX_STORED_GROUPS = 1000;
    private static final long SAVE_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final TopicDelivery topic;
    private final String name;
    private final Executor threads;
    private final Executor mailbox;
    private boolean changed;
    private boolean failing;
    private boolean quiet;
    private long savedAt = System.nanoTime();

    GroupSaver(TopicDelivery topic, String name, Executor threads, Executor mailbox) {
        this.topic = topic;
        this.name = name;
        this.threads = threads;
        this.mailbox = mailbox;
    }

    CompletableFuture<Optional<GroupState>> load() {
        return name.isEmpty()
                ? CompletableFuture.completedFuture(Optional.empty())
                : Futures.call(threads, () -> topic.stored().read(name));
    }

    /** Saves a new group. Partitions that the start does not name begin at their end. */
    CompletableFuture<GroupState> create(Start start, Policy policy) {
        List<Progress> ends = Arrays.stream(topic.history().head().nextOffsets())
                .mapToObj(Progress::at)
                .toList();
        return Futures.call(threads, () -> {
            if (!name.isEmpty() && topic.stored().count() >= MAX_STORED_GROUPS) {
                throw topic.refusal(Status.RESOURCE_EXHAUSTED, "already has " + MAX_STORED_GROUPS + " groups");
            }
            return saveMoved(new GroupState(name, policy, ends), start);
        });
    }

    CompletableFuture<GroupState> move(GroupState state, Start start) {
        return Futures.call(threads, () -> saveMoved(state, start));
    }

    private GroupState saveMoved(GroupState state, Start start) throws IOException {
        List<Progress> partitions = new ArrayList<>(state.partitions());
        StartResolver.resolve(start, topic)
                .forEach((partition, offset) -> partitions.set(partition, Progress.at(offset)));
        GroupState moved = new GroupState(name, state.policy(), partitions);
        if (!name.isEmpty()) {
            topic.save(moved);
        }
        return moved;
    }

    CompletableFuture<Boolean> delete() {
        return Futures.call(threads, () -> {
            topic.forget(name);
            return true;
        });
    }

    void markChanged() {
        changed = true;
    }

    boolean hasChanges() {
        return changed && !name.isEmpty();
    }

    boolean isDue() {
        return hasChanges() && System.nanoTime() - savedAt >= SAVE_INTERVAL_NANOS;
    }

    /** From now on a failed save is its caller's to report, as no other will follow. */
    void stopWarning() {
        quiet = true;
    }

    CompletableFuture<Boolean> save(GroupState state) {
        changed = false;
        savedAt = System.nanoTime();
        return Futures.call(threads, () -> {
                    topic.save(state);
                    return true;
                })
                .whenCompleteAsync((saved, failure) -> finished(failure), mailbox);
    }

    private void finished(@Nullable Throwable failure) {
        if (failure != null && !failing && !quiet) {
            OperatorLog.warn("cannot save group " + quotedName() + " of topic "
                    + topic.definition().name() + ": "
                    + FutureChains.status(failure).getDescription() + "; will keep trying");
        }
        failing = failure != null;
        changed |= failing;
    }

    /** The group's name, as messages give it. */
    String quotedName() {
        return "\"" + name.replaceAll("\\p{Cntrl}", "?") + "\"";
    }
}

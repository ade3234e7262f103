package io.weir.sinks.delivery;

import io.grpc.Channel;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** A group's messages that have failed too often. Each stays unacknowledged until another topic has stored it. */
final class DeadLetters {
    private static final int BATCH_BYTES = 256 << 10;

    private final Channel weir;
    private final TopicDefinition source;
    private final String group;
    private final Consumer<PendingMessage> onStored;
    private final Executor mailbox;
    private final Deque<PendingMessage> waiting = new ArrayDeque<>();
    private boolean publishing;
    private int failures;
    private long retryAt;

    DeadLetters(
            Channel weir, TopicDefinition source, String group, Consumer<PendingMessage> onStored, Executor mailbox) {
        this.weir = weir;
        this.source = source;
        this.group = group;
        this.onStored = onStored;
        this.mailbox = mailbox;
    }

    void add(PendingMessage message) {
        waiting.add(message);
    }

    boolean isPublishing() {
        return publishing;
    }

    /** Starts on the next few, unless some are under way or have just failed. */
    void publish(String target) {
        if (publishing || waiting.isEmpty() || (failures > 0 && System.nanoTime() - retryAt < 0)) {
            return;
        }
        List<PendingMessage> letters = new ArrayList<>();
        long bytes = 0;
        do {
            bytes += waiting.element().size() + PendingMessage.OVERHEAD_BYTES;
            letters.add(waiting.remove());
        } while (!waiting.isEmpty() && bytes + waiting.element().size() < BATCH_BYTES);
        publishing = true;
        CompletableFuture<Map<Integer, String>> call = DeadLetterCall.publish(weir, target, source, group, letters);
        FutureChains.always(
                call,
                failure -> mailbox.execute(() -> {
                    publishing = false;
                    if (failure == null) {
                        finished(target, letters, call.join());
                    } else {
                        waiting.addAll(letters);
                        failed(
                                target,
                                String.valueOf(FutureChains.status(failure).getDescription()));
                    }
                }));
    }

    /** Returns those that wait, for a group that no longer has a dead-letter topic. */
    List<PendingMessage> drain() {
        List<PendingMessage> drained = List.copyOf(waiting);
        waiting.clear();
        return drained;
    }

    private void finished(String target, List<PendingMessage> letters, Map<Integer, String> rejected) {
        for (int index = 0; index < letters.size(); index++) {
            if (rejected.containsKey(index)) {
                waiting.add(letters.get(index));
            } else {
                onStored.accept(letters.get(index));
            }
        }
        if (rejected.isEmpty()) {
            failures = 0;
        } else {
            failed(target, rejected.values().iterator().next());
        }
    }

    private void failed(String target, String cause) {
        if (failures++ == 0) {
            OperatorLog.warn("cannot move dead letters from topic " + source.name() + " to topic " + target + ": "
                    + cause + "; they stay unacknowledged, and Weir will keep trying");
        }
        retryAt = System.nanoTime() + Scheduler.backOff(failures).toNanos();
    }
}

package io.weir.api;

import static java.util.Objects.requireNonNull;

import io.weir.api.v1.Delivery;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** The deliveries that a subscriber holds. Workers take the oldest whose key is free, and leave their answers here. */
final class KeyOrderedQueue {
    private final Runnable onAnswers;
    private final Map<Object, Lane> lanes = new HashMap<>();
    private final Queue<Lane> ready = new PriorityQueue<>(
            Comparator.comparingLong(lane -> lane.waiting.element().getId()));
    private List<Answer> answers = new ArrayList<>();
    private int running;
    private boolean stopped;

    /** {@code onAnswers} is told when {@link #takeAnswers} has something, and must not block. */
    KeyOrderedQueue(Runnable onAnswers) {
        this.onAnswers = onAnswers;
    }

    synchronized void add(List<Delivery> deliveries) {
        for (Delivery delivery : deliveries) {
            Lane lane = lanes.computeIfAbsent(keyOf(delivery), key -> new Lane());
            boolean wasReady = lane.isReady();
            if (lane.nacked != null && lane.nacked.getOffset() == delivery.getOffset()) {
                lane.nacked = null;
                lane.waiting.addFirst(delivery);
            } else {
                lane.waiting.add(delivery);
            }
            if (!wasReady && lane.isReady()) {
                ready.add(lane);
            }
        }
        if (!ready.isEmpty()) {
            notifyAll();
        }
    }

    /** Waits for a delivery. There is none once the work is stopped. */
    synchronized @Nullable Delivery take() throws InterruptedException {
        while (ready.isEmpty() && !stopped) {
            wait();
        }
        if (stopped) {
            return null;
        }
        Lane lane = ready.remove();
        running++;
        lane.running = lane.waiting.remove();
        lane.recalled = false;
        return lane.running;
    }

    /** Ends what {@link #take} began. The caller goes on to take again, so no other worker is woken. */
    synchronized void finish(Answer answer) {
        Delivery delivery = answer.delivery();
        Lane lane = requireNonNull(lanes.get(keyOf(delivery)));
        running--;
        lane.running = null;
        if (answer.failure() != null && !lane.recalled && !delivery.getLastAttempt()) {
            lane.nacked = delivery;
        }
        if (lane.isReady()) {
            ready.add(lane);
        } else if (lane.isEmpty()) {
            lanes.remove(keyOf(delivery));
        }
        answers.add(answer);
        if (answers.size() == 1) {
            onAnswers.run();
        }
    }

    synchronized List<Answer> takeAnswers() {
        List<Answer> taken = answers;
        answers = new ArrayList<>();
        return taken;
    }

    /** Forgets deliveries. One that is being handled still keeps its key busy. */
    synchronized void recall(LongPredicate ids) {
        ready.clear();
        for (Lane lane : lanes.values()) {
            lane.waiting.removeIf(delivery -> ids.test(delivery.getId()));
            lane.recalled |= lane.running != null && ids.test(lane.running.getId());
            if (lane.nacked != null && ids.test(lane.nacked.getId())) {
                lane.nacked = null;
            }
            if (lane.isReady()) {
                ready.add(lane);
            }
        }
        lanes.values().removeIf(Lane::isEmpty);
        notifyAll();
    }

    synchronized void stop() {
        stopped = true;
        notifyAll();
    }

    synchronized boolean isStopped() {
        return stopped;
    }

    synchronized boolean isBusy() {
        return running > 0 || !answers.isEmpty();
    }

    /** A message with no key has a lane to itself. */
    private static Object keyOf(Delivery delivery) {
        return delivery.hasKey() ? delivery.getKey() : new Place(delivery.getPartition(), delivery.getOffset());
    }

    /** An ack, or with a failure a nack. */
    record Answer(Delivery delivery, @Nullable String failure) {}

    private record Place(int partition, long offset) {}

    private static final class Lane {
        final Deque<Delivery> waiting = new ArrayDeque<>(1);

        @Nullable
        Delivery running;

        boolean recalled;

        /** The rest wait until this one comes again. */
        @Nullable
        Delivery nacked;

        boolean isReady() {
            return running == null && nacked == null && !waiting.isEmpty();
        }

        boolean isEmpty() {
            return running == null && nacked == null && waiting.isEmpty();
        }
    }
}

package io.weir.sinks.delivery;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One stream of a group, and what it holds. Only the group's mailbox touches it. */
final class Member {
    private static final int WINDOW_BYTES = 4 << 20;

    final Outbox outbox;
    final int window;
    final boolean sequential;
    final boolean byPartition;

    /** Its lanes that have messages waiting. */
    final Set<Lane> behind = new LinkedHashSet<>();

    /** Its nacks, the one that is due first at the head. */
    final Queue<Handover> nacked = new PriorityQueue<>((one, other) -> Long.signum(one.time - other.time));

    int lanes;
    int timedOutLanes;
    long lastTurn;

    /** It let a delivery time out and has said nothing since, so it may be frozen. */
    boolean silent;

    private final Map<Long, Handover> unanswered = new LinkedHashMap<>();
    private long unansweredBytes;
    private long lastId;

    Member(Outbox outbox, int window, boolean sequential, boolean byPartition) {
        this.outbox = outbox;
        this.window = window;
        this.sequential = sequential;
        this.byPartition = byPartition;
    }

    boolean hasRoom() {
        return unanswered.size() < window && unansweredBytes < WINDOW_BYTES && outbox.isReady();
    }

    /** A silent member gets one new message at a time, to show whether it lives. */
    boolean takesNewMessages() {
        return hasRoom() && !(silent && unanswered.size() > timedOutLanes);
    }

    /** Whether a lane holds less than the window has left, in number and, if all are like this one, in bytes. */
    boolean leavesRoom(Lane lane, Pending next) {
        long held = lane.out.size();
        return sequential
                || (held < window - unanswered.size() && (held + 1) * next.size() < WINDOW_BYTES - unansweredBytes);
    }

    void send(Handover handover, long now) {
        handover.id = ++lastId;
        handover.time = now;
        unanswered.put(handover.id, handover);
        unansweredBytes += handover.message.size();
        outbox.deliver(handover.id, handover.message);
    }

    /** Frees a delivery's place in the window, if it has one. */
    @Nullable
    Handover remove(long id) {
        if (id < 1 || id > lastId) {
            throw new IllegalArgumentException("this stream has had no delivery with id " + id);
        }
        Handover handover = unanswered.remove(id);
        if (handover != null) {
            unansweredBytes -= handover.message.size();
        }
        return handover;
    }

    /** Oldest first. */
    Collection<Handover> unanswered() {
        return unanswered.values();
    }

    /** Every lane that it has, that of its oldest delivery first. */
    List<Lane> heldLanes() {
        Stream<Handover> out = Stream.concat(unanswered.values().stream(), nacked.stream());
        return Stream.concat(out.map(handover -> handover.lane), behind.stream())
                .distinct()
                .toList();
    }
}

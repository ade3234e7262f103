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
final class GroupMember {
    private static final int WINDOW_BYTES = 4 << 20;

    final DeliverySender sender;
    final int window;
    final boolean sequential;
    final boolean byPartition;

    /** Its key queues that have messages waiting. */
    final Set<KeyQueue> behind = new LinkedHashSet<>();

    /** Its nacks, the one that is due first at the head. */
    final Queue<DeliveryLease> nacked = new PriorityQueue<>((one, other) -> Long.signum(one.time - other.time));

    int queues;
    int timedOutQueues;
    long lastTurn;

    /** It let a delivery time out and has said nothing since, so it may be frozen. */
    boolean silent;

    private final Map<Long, DeliveryLease> unanswered = new LinkedHashMap<>();
    private long unansweredBytes;
    private long lastId;

    GroupMember(DeliverySender sender, int window, boolean sequential, boolean byPartition) {
        this.sender = sender;
        this.window = window;
        this.sequential = sequential;
        this.byPartition = byPartition;
    }

    boolean hasRoom() {
        return unanswered.size() < window && unansweredBytes < WINDOW_BYTES && sender.isReady();
    }

    /** A silent member gets one new message at a time, to show whether it lives. */
    boolean takesNewMessages() {
        return hasRoom() && !(silent && unanswered.size() > timedOutQueues);
    }

    /** Whether a key queue holds less than the window has left, in number and, if all are like this one, in bytes. */
    boolean leavesRoom(KeyQueue queue, PendingMessage next) {
        long held = queue.out.size();
        return sequential
                || (held < window - unanswered.size() && (held + 1) * next.size() < WINDOW_BYTES - unansweredBytes);
    }

    void send(DeliveryLease lease, long now) {
        lease.id = ++lastId;
        lease.time = now;
        unanswered.put(lease.id, lease);
        unansweredBytes += lease.message.size();
        sender.deliver(lease.id, lease.message);
    }

    /** Frees a delivery's place in the window, if it has one. */
    @Nullable
    DeliveryLease remove(long id) {
        if (id < 1 || id > lastId) {
            throw new IllegalArgumentException("this stream has had no delivery with id " + id);
        }
        DeliveryLease lease = unanswered.remove(id);
        if (lease != null) {
            unansweredBytes -= lease.message.size();
        }
        return lease;
    }

    /** Oldest first. */
    Collection<DeliveryLease> unanswered() {
        return unanswered.values();
    }

    /** Every key queue that it has, that of its oldest delivery first. */
    List<KeyQueue> heldQueues() {
        Stream<DeliveryLease> out = Stream.concat(unanswered.values().stream(), nacked.stream());
        return Stream.concat(out.map(lease -> lease.queue), behind.stream())
                .distinct()
                .toList();
    }
}

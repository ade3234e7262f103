package io.weir.sinks.delivery;

import io.weir.lake.group.GroupState.Policy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides which member of a group gets which message.
 *
 * <p>A key belongs to a member only while that member holds some of its messages. A key that belongs to nobody goes to
 * the member with the fewest. Its later messages follow without waiting for acks, so a hot key does not pay a round
 * trip for each, except while another member is short of keys: the key then drains, and so comes free to move.
 */
final class Dispatcher {
    private static final int MAX_REASON_LENGTH = 1000;

    private final GroupFetcher fetcher;
    private final List<GroupMember> members;
    private final Supplier<Policy> policy;
    private final Consumer<PendingMessage> deadLetters;
    private final Map<String, KeyQueue> queues = new HashMap<>();
    private final Deque<KeyQueue> free = new ArrayDeque<>();
    private final Deque<KeyQueue> timedOut = new ArrayDeque<>();
    private boolean byPartition;
    private long turns;
    private long now = System.nanoTime();

    /** The list of members is the group's own, which calls {@link #takeBack} for one that it removes. */
    Dispatcher(
            GroupFetcher fetcher,
            List<GroupMember> members,
            Supplier<Policy> policy,
            Consumer<PendingMessage> deadLetters) {
        this.fetcher = fetcher;
        this.members = members;
        this.policy = policy;
        this.deadLetters = deadLetters;
    }

    /** Sends all that can be sent. Returns whether a delivery timed out, which it looks for only if asked. */
    boolean dispatch(boolean checkTimeouts) {
        members.forEach(member -> member.sender.flush());
        byPartition = members.stream().allMatch(member -> member.byPartition);
        // Retries from earlier rounds go first and those of this round last, so that neither they nor the rest starve.
        retry();
        now = System.nanoTime();
        boolean expired = checkTimeouts && expire();
        for (GroupMember member = emptiest(); member != null && !free.isEmpty(); member = emptiest()) {
            place(free.remove(), member);
        }
        members.forEach(this::catchUp);
        for (GroupMember member = emptiest(); member != null; member = emptiest()) {
            PendingMessage message = fetcher.take();
            if (message == null) {
                break;
            }
            admit(message, member);
        }
        retry();
        members.forEach(member -> member.sender.flush());
        if (!members.isEmpty()) {
            fetcher.readAhead();
        }
        fetcher.reportBytes();
        return expired;
    }

    private @Nullable GroupMember emptiest() {
        return emptiest(GroupMember::takesNewMessages);
    }

    private @Nullable GroupMember emptiest(Predicate<GroupMember> eligible) {
        GroupMember best = null;
        for (GroupMember member : members) {
            boolean better = best == null
                    || member.queues < best.queues
                    || (member.queues == best.queues && member.lastTurn < best.lastTurn);
            if (better && eligible.test(member)) {
                best = member;
            }
        }
        return best;
    }

    private void admit(PendingMessage message, GroupMember emptiest) {
        if (isLastAttempt(message.failures - 1)) {
            deadLetters.accept(message);
            return;
        }
        KeyQueue queue = queueOf(message);
        boolean first = queue.waiting.isEmpty();
        queue.waiting.add(message);
        GroupMember holder = queue.member;
        if (first && holder == null) {
            place(queue, emptiest);
        } else if (first && holder != null && !follow(queue, holder, emptiest)) {
            holder.behind.add(queue);
        }
    }

    /** Takes back a dead letter that has nowhere to go. Later messages of its key have gone ahead of it. */
    void revive(PendingMessage message) {
        KeyQueue queue = queueOf(message);
        if (queue.member != null) {
            queue.member.behind.add(queue);
        } else if (queue.waiting.isEmpty()) {
            free.add(queue);
        }
        queue.waiting.add(message);
    }

    private KeyQueue queueOf(PendingMessage message) {
        String key = message.key();
        return key == null ? new KeyQueue(null) : queues.computeIfAbsent(key, KeyQueue::new);
    }

    private void place(KeyQueue queue, GroupMember emptiest) {
        assign(queue, byPartition ? members.get(queue.waiting.element().partition % members.size()) : emptiest);
    }

    private void assign(KeyQueue queue, GroupMember member) {
        queue.member = member;
        member.queues++;
        member.timedOutQueues += queue.timedOut ? 1 : 0;
        member.lastTurn = ++turns;
        if (member.hasRoom()) {
            sendNext(queue, member);
        }
        if (!queue.waiting.isEmpty()) {
            member.behind.add(queue);
        }
    }

    /** Gives each of a member's key queues its next message in turn, for as long as any can take one. */
    private void catchUp(GroupMember member) {
        if (member.behind.isEmpty() || !member.hasRoom()) {
            return;
        }
        GroupMember emptiest = emptiest();
        Deque<KeyQueue> turn = new ArrayDeque<>(member.behind);
        while (emptiest != null && !turn.isEmpty() && member.hasRoom()) {
            KeyQueue queue = turn.remove();
            if (follow(queue, member, emptiest)) {
                member.behind.remove(queue);
                if (!queue.waiting.isEmpty()) {
                    member.behind.add(queue);
                    turn.add(queue);
                }
            }
        }
    }

    /** Sends a key queue's next message after those that its member holds, if it should go now. */
    private boolean follow(KeyQueue queue, GroupMember member, GroupMember emptiest) {
        boolean goes = queue.nacked == 0
                && !queue.timedOut
                && (byPartition || queue.out.isEmpty() || member.queues <= emptiest.queues + 1)
                && member.takesNewMessages()
                && member.leavesRoom(queue, queue.waiting.element());
        if (goes) {
            sendNext(queue, member);
        }
        return goes;
    }

    private void sendNext(KeyQueue queue, GroupMember member) {
        DeliveryLease lease = new DeliveryLease(queue.waiting.remove(), queue);
        queue.out.add(lease);
        send(lease, member);
    }

    private void send(DeliveryLease lease, GroupMember member) {
        lease.message.lastAttempt = isLastAttempt(lease.message.failures);
        member.send(lease, now);
    }

    private boolean isLastAttempt(int failures) {
        int most = policy.get().maxDeliveries();
        return most > 0 && failures + 1 >= most;
    }

    private void retry() {
        for (GroupMember member : members) {
            while (!member.nacked.isEmpty() && member.nacked.element().time - now <= 0 && member.hasRoom()) {
                DeliveryLease lease = member.nacked.remove();
                lease.nacked = false;
                lease.queue.nacked--;
                send(lease, member);
            }
        }
        while (!timedOut.isEmpty()) {
            // A frozen member would use up a message's deliveries, so it gets one only if there is nobody else.
            boolean allSilent = members.stream().allMatch(member -> member.silent);
            GroupMember member =
                    emptiest(each -> each.hasRoom() && (!each.silent || (allSilent && each.timedOutQueues == 0)));
            if (member == null) {
                return;
            }
            assign(timedOut.remove(), member);
        }
    }

    void ack(GroupMember member, long id) {
        DeliveryLease lease = answered(member, id);
        if (lease != null) {
            fetcher.acknowledge(lease.message);
            finish(lease, member);
        }
    }

    void nack(GroupMember member, long id, Duration delay, String reason) {
        DeliveryLease lease = answered(member, id);
        if (lease == null) {
            return;
        }
        if (fail(lease.message, reason.isEmpty() ? "nack" : reason)) {
            finish(lease, member);
        } else {
            lease.nacked = true;
            lease.queue.nacked++;
            lease.time = System.nanoTime() + delay.toNanos();
            member.nacked.add(lease);
        }
    }

    private static @Nullable DeliveryLease answered(GroupMember member, long id) {
        member.silent = false;
        return member.remove(id);
    }

    /** Counts a failed delivery. Returns whether that made the message a dead letter. */
    private boolean fail(PendingMessage message, String reason) {
        message.failures = Math.min(message.failures + 1, Integer.MAX_VALUE - 1);
        if (message.lastAttempt) {
            message.lastFailure = reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH));
            deadLetters.accept(message);
        }
        return message.lastAttempt;
    }

    private void finish(DeliveryLease lease, GroupMember member) {
        KeyQueue queue = lease.queue;
        boolean wasFirst = lease.equals(queue.out.peek());
        queue.out.remove(lease);
        DeliveryLease next = queue.out.peek();
        if (next == null) {
            release(queue, member);
            queue.timedOut = false;
            shelve(queue);
        } else if (wasFirst && !next.nacked) {
            next.time = System.nanoTime();
        }
    }

    private static void release(KeyQueue queue, GroupMember member) {
        queue.member = null;
        member.queues--;
        member.timedOutQueues -= queue.timedOut ? 1 : 0;
        member.behind.remove(queue);
    }

    private void shelve(KeyQueue queue) {
        if (!queue.waiting.isEmpty()) {
            (queue.timedOut ? timedOut : free).add(queue);
        } else if (queue.key != null) {
            queues.remove(queue.key);
        }
    }

    private boolean expire() {
        long millis = policy.get().ackTimeoutMillis();
        if (millis == 0) {
            return false;
        }
        long limit = TimeUnit.MILLISECONDS.toNanos(millis);
        boolean any = false;
        for (GroupMember member : members) {
            List<DeliveryLease> late = member.unanswered().stream()
                    .filter(lease -> now - lease.time >= limit && lease.equals(lease.queue.out.peek()))
                    .toList();
            for (DeliveryLease lease : late) {
                KeyQueue queue = lease.queue;
                recall(queue, member);
                queue.timedOut = !failFirst(queue, "no answer within " + millis + " ms");
                shelve(queue);
                member.silent = true;
                any = true;
            }
        }
        return any;
    }

    /**
     * Takes all that a member holds. If its stream broke, only its oldest delivery is blamed: a message that crashes
     * its handler soon becomes the oldest, and those that merely waited behind it must not become dead letters.
     */
    void takeBack(GroupMember member, boolean broken) {
        boolean blame = broken && !member.unanswered().isEmpty();
        for (KeyQueue queue : member.heldQueues()) {
            recall(queue, member);
            if (blame && failFirst(queue, "the subscriber's stream broke")) {
                queue.timedOut = false;
            }
            blame = false;
            shelve(queue);
        }
    }

    private boolean failFirst(KeyQueue queue, String reason) {
        boolean dead = fail(queue.waiting.element(), reason);
        if (dead) {
            queue.waiting.remove();
        }
        return dead;
    }

    private static void recall(KeyQueue queue, GroupMember member) {
        while (!queue.out.isEmpty()) {
            DeliveryLease lease = queue.out.removeLast();
            if (lease.nacked) {
                member.nacked.remove(lease);
            } else {
                member.remove(lease.id);
            }
            member.sender.recall(lease.id);
            queue.waiting.addFirst(lease.message);
        }
        queue.nacked = 0;
        release(queue, member);
    }
}

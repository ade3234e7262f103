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

    private final Backlog backlog;
    private final List<Member> members;
    private final Supplier<Policy> policy;
    private final Consumer<Pending> deadLetters;
    private final Map<String, Lane> lanes = new HashMap<>();
    private final Deque<Lane> free = new ArrayDeque<>();
    private final Deque<Lane> timedOut = new ArrayDeque<>();
    private boolean byPartition;
    private long turns;
    private long now = System.nanoTime();

    /** The list of members is the group's own, which calls {@link #takeBack} for one that it removes. */
    Dispatcher(Backlog backlog, List<Member> members, Supplier<Policy> policy, Consumer<Pending> deadLetters) {
        this.backlog = backlog;
        this.members = members;
        this.policy = policy;
        this.deadLetters = deadLetters;
    }

    /** Sends all that can be sent. Returns whether a delivery timed out, which it looks for only if asked. */
    boolean dispatch(boolean checkTimeouts) {
        members.forEach(member -> member.outbox.flush());
        byPartition = members.stream().allMatch(member -> member.byPartition);
        // Retries from earlier rounds go first and those of this round last, so that neither they nor the rest starve.
        retry();
        now = System.nanoTime();
        boolean expired = checkTimeouts && expire();
        for (Member member = emptiest(); member != null && !free.isEmpty(); member = emptiest()) {
            place(free.remove(), member);
        }
        members.forEach(this::catchUp);
        for (Member member = emptiest(); member != null; member = emptiest()) {
            Pending message = backlog.take();
            if (message == null) {
                break;
            }
            admit(message, member);
        }
        retry();
        members.forEach(member -> member.outbox.flush());
        if (!members.isEmpty()) {
            backlog.readAhead();
        }
        backlog.reportBytes();
        return expired;
    }

    private @Nullable Member emptiest() {
        return emptiest(Member::takesNewMessages);
    }

    private @Nullable Member emptiest(Predicate<Member> eligible) {
        Member best = null;
        for (Member member : members) {
            boolean better = best == null
                    || member.lanes < best.lanes
                    || (member.lanes == best.lanes && member.lastTurn < best.lastTurn);
            if (better && eligible.test(member)) {
                best = member;
            }
        }
        return best;
    }

    private void admit(Pending message, Member emptiest) {
        if (isLastAttempt(message.failures - 1)) {
            deadLetters.accept(message);
            return;
        }
        Lane lane = laneOf(message);
        boolean first = lane.waiting.isEmpty();
        lane.waiting.add(message);
        Member holder = lane.member;
        if (first && holder == null) {
            place(lane, emptiest);
        } else if (first && holder != null && !follow(lane, holder, emptiest)) {
            holder.behind.add(lane);
        }
    }

    /** Takes back a dead letter that has nowhere to go. Later messages of its key have gone ahead of it. */
    void revive(Pending message) {
        Lane lane = laneOf(message);
        if (lane.member != null) {
            lane.member.behind.add(lane);
        } else if (lane.waiting.isEmpty()) {
            free.add(lane);
        }
        lane.waiting.add(message);
    }

    private Lane laneOf(Pending message) {
        String key = message.key();
        return key == null ? new Lane(null) : lanes.computeIfAbsent(key, Lane::new);
    }

    private void place(Lane lane, Member emptiest) {
        assign(lane, byPartition ? members.get(lane.waiting.element().partition % members.size()) : emptiest);
    }

    private void assign(Lane lane, Member member) {
        lane.member = member;
        member.lanes++;
        member.timedOutLanes += lane.timedOut ? 1 : 0;
        member.lastTurn = ++turns;
        if (member.hasRoom()) {
            sendNext(lane, member);
        }
        if (!lane.waiting.isEmpty()) {
            member.behind.add(lane);
        }
    }

    /** Gives each of a member's lanes its next message in turn, for as long as any can take one. */
    private void catchUp(Member member) {
        if (member.behind.isEmpty() || !member.hasRoom()) {
            return;
        }
        Member emptiest = emptiest();
        Deque<Lane> turn = new ArrayDeque<>(member.behind);
        while (emptiest != null && !turn.isEmpty() && member.hasRoom()) {
            Lane lane = turn.remove();
            if (follow(lane, member, emptiest)) {
                member.behind.remove(lane);
                if (!lane.waiting.isEmpty()) {
                    member.behind.add(lane);
                    turn.add(lane);
                }
            }
        }
    }

    /** Sends a lane's next message after those that its member holds, if it should go now. */
    private boolean follow(Lane lane, Member member, Member emptiest) {
        boolean goes = lane.nacked == 0
                && !lane.timedOut
                && (byPartition || lane.out.isEmpty() || member.lanes <= emptiest.lanes + 1)
                && member.takesNewMessages()
                && member.leavesRoom(lane, lane.waiting.element());
        if (goes) {
            sendNext(lane, member);
        }
        return goes;
    }

    private void sendNext(Lane lane, Member member) {
        Handover handover = new Handover(lane.waiting.remove(), lane);
        lane.out.add(handover);
        send(handover, member);
    }

    private void send(Handover handover, Member member) {
        handover.message.lastAttempt = isLastAttempt(handover.message.failures);
        member.send(handover, now);
    }

    private boolean isLastAttempt(int failures) {
        int most = policy.get().maxDeliveries();
        return most > 0 && failures + 1 >= most;
    }

    private void retry() {
        for (Member member : members) {
            while (!member.nacked.isEmpty() && member.nacked.element().time - now <= 0 && member.hasRoom()) {
                Handover handover = member.nacked.remove();
                handover.nacked = false;
                handover.lane.nacked--;
                send(handover, member);
            }
        }
        while (!timedOut.isEmpty()) {
            // A frozen member would use up a message's deliveries, so it gets one only if there is nobody else.
            boolean allSilent = members.stream().allMatch(member -> member.silent);
            Member member =
                    emptiest(each -> each.hasRoom() && (!each.silent || (allSilent && each.timedOutLanes == 0)));
            if (member == null) {
                return;
            }
            assign(timedOut.remove(), member);
        }
    }

    void ack(Member member, long id) {
        Handover handover = answered(member, id);
        if (handover != null) {
            backlog.acknowledge(handover.message);
            finish(handover, member);
        }
    }

    void nack(Member member, long id, Duration delay, String reason) {
        Handover handover = answered(member, id);
        if (handover == null) {
            return;
        }
        if (fail(handover.message, reason.isEmpty() ? "nack" : reason)) {
            finish(handover, member);
        } else {
            handover.nacked = true;
            handover.lane.nacked++;
            handover.time = System.nanoTime() + delay.toNanos();
            member.nacked.add(handover);
        }
    }

    private static @Nullable Handover answered(Member member, long id) {
        member.silent = false;
        return member.remove(id);
    }

    /** Counts a failed delivery. Returns whether that made the message a dead letter. */
    private boolean fail(Pending message, String reason) {
        message.failures = Math.min(message.failures + 1, Integer.MAX_VALUE - 1);
        if (message.lastAttempt) {
            message.lastFailure = reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH));
            deadLetters.accept(message);
        }
        return message.lastAttempt;
    }

    private void finish(Handover handover, Member member) {
        Lane lane = handover.lane;
        boolean wasFirst = handover.equals(lane.out.peek());
        lane.out.remove(handover);
        Handover next = lane.out.peek();
        if (next == null) {
            release(lane, member);
            lane.timedOut = false;
            shelve(lane);
        } else if (wasFirst && !next.nacked) {
            next.time = System.nanoTime();
        }
    }

    private static void release(Lane lane, Member member) {
        lane.member = null;
        member.lanes--;
        member.timedOutLanes -= lane.timedOut ? 1 : 0;
        member.behind.remove(lane);
    }

    private void shelve(Lane lane) {
        if (!lane.waiting.isEmpty()) {
            (lane.timedOut ? timedOut : free).add(lane);
        } else if (lane.key != null) {
            lanes.remove(lane.key);
        }
    }

    private boolean expire() {
        long millis = policy.get().ackTimeoutMillis();
        if (millis == 0) {
            return false;
        }
        long limit = TimeUnit.MILLISECONDS.toNanos(millis);
        boolean any = false;
        for (Member member : members) {
            List<Handover> late = member.unanswered().stream()
                    .filter(handover -> now - handover.time >= limit && handover.equals(handover.lane.out.peek()))
                    .toList();
            for (Handover handover : late) {
                Lane lane = handover.lane;
                recall(lane, member);
                lane.timedOut = !failFirst(lane, "no answer within " + millis + " ms");
                shelve(lane);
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
    void takeBack(Member member, boolean broken) {
        boolean blame = broken && !member.unanswered().isEmpty();
        for (Lane lane : member.heldLanes()) {
            recall(lane, member);
            if (blame && failFirst(lane, "the subscriber's stream broke")) {
                lane.timedOut = false;
            }
            blame = false;
            shelve(lane);
        }
    }

    private boolean failFirst(Lane lane, String reason) {
        boolean dead = fail(lane.waiting.element(), reason);
        if (dead) {
            lane.waiting.remove();
        }
        return dead;
    }

    private static void recall(Lane lane, Member member) {
        while (!lane.out.isEmpty()) {
            Handover handover = lane.out.removeLast();
            if (handover.nacked) {
                member.nacked.remove(handover);
            } else {
                member.remove(handover.id);
            }
            member.outbox.recall(handover.id);
            lane.waiting.addFirst(handover.message);
        }
        lane.nacked = 0;
        release(lane, member);
    }
}

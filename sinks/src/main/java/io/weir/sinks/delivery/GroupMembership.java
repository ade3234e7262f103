package io.weir.sinks.delivery;

import io.grpc.Status;
import io.weir.api.v1.SubscribeOpened;
import io.weir.lake.metrics.Meters;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;

/** The members of one group: how they come and go. Only the group's mailbox touches it. */
final class GroupMembership {
    private static final int MAX_MEMBERS = 1024;

    private final TopicDelivery topic;
    private final Meters meters;
    private final Supplier<Dispatcher> dispatcher;
    private final List<GroupMember> members = new ArrayList<>();

    /** The dispatcher is asked for only while there are members. */
    GroupMembership(TopicDelivery topic, Meters meters, Supplier<Dispatcher> dispatcher) {
        this.topic = topic;
        this.meters = meters;
        this.dispatcher = dispatcher;
    }

    /** In order of joining. The list follows later changes. */
    List<GroupMember> all() {
        return Collections.unmodifiableList(members);
    }

    boolean isEmpty() {
        return members.isEmpty();
    }

    /** Tells the member that its stream is open, or throws and tells it nothing. */
    void admit(GroupMember member, List<Long> positions, boolean resumed) {
        if (members.size() >= MAX_MEMBERS) {
            throw topic.refusal(Status.RESOURCE_EXHAUSTED, "already has " + MAX_MEMBERS + " members in this group");
        }
        member.sender.opened(
                SubscribeOpened.newBuilder()
                        .addAllPositions(positions)
                        .addAllEndOffsets(Arrays.stream(topic.history().head().nextOffsets())
                                .boxed()
                                .toList())
                        .setResumed(resumed)
                        .setGeneration(topic.generation())
                        .setWindow(member.window)
                        .setJson(topic.definition().payloadFormat().isText())
                        .build(),
                meters.of(topic.definition().name()).deliveries());
        members.add(member);
        member.sender.requestNext();
    }

    /** Gives what it holds back to the group. Returns whether it was a member. */
    boolean remove(GroupMember member, boolean broken) {
        boolean present = members.remove(member);
        if (present) {
            dispatcher.get().takeBack(member, broken);
        }
        return present;
    }

    void dismiss(GroupMember member, Status status) {
        remove(member, false);
        member.sender.close(status);
    }

    void dismissAll(Status status) {
        List.copyOf(members).forEach(member -> dismiss(member, status));
    }
}

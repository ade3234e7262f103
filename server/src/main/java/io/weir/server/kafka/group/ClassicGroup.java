package io.weir.server.kafka.group;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.weir.lake.group.KafkaGroupState.Membership;
import io.weir.lake.group.KafkaGroupState.Protocol;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The members of one group, under Kafka's classic protocol: all join, the leader shares out the work, and each syncs to get its
 * share. Cooperative rebalancing is two such rounds, and needs nothing of its own. Callers hold its lock.
 */
final class ClassicGroup {
    static final int MAX_MEMBERS = 5000;

    /** Consumers mostly start together, so an empty group waits this long after the last has come. */
    static final int FIRST_JOIN_MILLIS = 500;

    private final LongSupplier clock;
    private final Function<Membership, CompletableFuture<?>> saver;
    private final Map<String, ClassicMember> members = new LinkedHashMap<>();

    /** Ids that were given out, with the time by which each must join. */
    private final Map<String, Long> expected = new HashMap<>();

    private State state;
    private int generation;
    private String protocolType;
    private @Nullable String protocol;
    private @Nullable String leader;
    private long phaseBeganMillis;
    private long firstJoinEndsMillis = Long.MIN_VALUE;
    private boolean assigned;

    /**
     * @param clock milliseconds that never go back
     * @param saver if its future fails, the group is {@linkplain #close closed}
     */
    ClassicGroup(Membership stored, LongSupplier clock, Function<Membership, CompletableFuture<?>> saver) {
        this.clock = clock;
        this.saver = saver;
        this.generation = stored.generation();
        this.protocolType = stored.protocolType();
        this.protocol = stored.protocol();
        this.leader = stored.leader();
        stored.members().forEach(member -> members.put(member.id(), ClassicMember.of(member, clock.getAsLong())));
        this.state = members.isEmpty() ? State.EMPTY : State.STABLE;
    }

    State state() {
        return state;
    }

    String protocolType() {
        return protocolType;
    }

    @Nullable
    String protocol() {
        return protocol;
    }

    Collection<ClassicMember> members() {
        return members.values();
    }

    boolean isUnused() {
        return members.isEmpty() && expected.isEmpty();
    }

    long heapBytes() {
        return members.values().stream().mapToLong(ClassicMember::heapBytes).sum() + 256L * expected.size();
    }

    CompletableFuture<JoinGroupResponseData> join(Join join) {
        JoinGroupRequestData request = join.request();
        String id = request.memberId();
        ClassicMember instance = withInstanceId(request.groupInstanceId());
        boolean isNew = id.isEmpty() || expected.containsKey(id);
        Errors error = isNew ? Errors.NONE : check(id, request.groupInstanceId());
        if (error == Errors.NONE && !fits(join)) {
            error = Errors.INCONSISTENT_GROUP_PROTOCOL;
        } else if (id.isEmpty() && instance == null && members.size() + expected.size() >= MAX_MEMBERS) {
            error = Errors.GROUP_MAX_SIZE_REACHED;
        }
        if (error != Errors.NONE) {
            return completedFuture(new JoinGroupResponseData().setMemberId(id).setErrorCode(error.code()));
        }
        if (!isNew) {
            return rejoin(requireNonNull(members.get(id)), join);
        }
        if (id.isEmpty()) {
            id = Objects.requireNonNullElse(request.groupInstanceId(), join.clientId()) + "-" + UUID.randomUUID();
            if (request.groupInstanceId() == null && join.version() >= 4) {
                // It comes back with the id, so that a join which is sent twice leaves no ghost.
                expected.put(id, clock.getAsLong() + request.sessionTimeoutMs());
                return completedFuture(
                        new JoinGroupResponseData().setMemberId(id).setErrorCode(Errors.MEMBER_ID_REQUIRED.code()));
            }
        }
        expected.remove(id);
        ClassicMember member = new ClassicMember(id, request.groupInstanceId());
        member.update(join);
        if (instance != null) {
            return replace(instance, member, join);
        }
        if (members.isEmpty() || firstJoinEndsMillis > clock.getAsLong()) {
            protocolType = request.protocolType();
            firstJoinEndsMillis = clock.getAsLong() + FIRST_JOIN_MILLIS;
        }
        members.put(id, member);
        return awaitRound(member);
    }

    private boolean fits(Join join) {
        return !join.request().protocolType().isEmpty()
                && (members.isEmpty() || protocolType.equals(join.request().protocolType()))
                && join.protocols().stream().anyMatch(offered -> allHave(offered.name()));
    }

    private boolean allHave(String name) {
        return members.values().stream()
                .allMatch(member -> member.metadata(name).isPresent());
    }

    private CompletableFuture<JoinGroupResponseData> rejoin(ClassicMember member, Join join) {
        boolean changed = member.update(join);
        member.heardAtMillis = clock.getAsLong();
        // A leader joins again to have the work shared out anew. Any other has only missed its answer.
        boolean missedAnswer =
                !changed && (state == State.COMPLETING || (state == State.STABLE && !member.id.equals(leader)));
        return missedAnswer ? completedFuture(joined(member)) : awaitRound(member);
    }

    /** A static member that has restarted takes its old place, and if it can, with no rebalance. */
    private CompletableFuture<JoinGroupResponseData> replace(ClassicMember old, ClassicMember member, Join join) {
        old.refuse(Errors.FENCED_INSTANCE_ID, clock.getAsLong());
        members.remove(old.id);
        members.put(member.id, member);
        member.assignment = old.assignment;
        member.synced = old.synced;
        member.heardAtMillis = clock.getAsLong();
        leader = old.id.equals(leader) ? member.id : leader;
        if (state != State.STABLE || !vote().equals(protocol)) {
            return awaitRound(member);
        }
        JoinGroupResponseData response = joined(member);
        if (member.id.equals(leader) && join.version() >= 9) {
            response.setSkipAssignment(true);
        } else if (member.id.equals(leader)) {
            // An older client that knew itself to be the leader would make an assignment that nobody gets.
            response.setLeader(old.id).setMembers(List.of());
        }
        return save().thenApply(saved -> response);
    }

    private CompletableFuture<JoinGroupResponseData> awaitRound(ClassicMember member) {
        member.refuse(Errors.REBALANCE_IN_PROGRESS, clock.getAsLong());
        CompletableFuture<JoinGroupResponseData> response = new CompletableFuture<>();
        member.joining = response;
        rebalance();
        return response;
    }

    private void rebalance() {
        if (state != State.PREPARING) {
            state = State.PREPARING;
            phaseBeganMillis = clock.getAsLong();
            members.values()
                    .forEach(member -> member.answerSync(refusedSync(Errors.REBALANCE_IN_PROGRESS), phaseBeganMillis));
        }
        endRoundIfDue();
    }

    private boolean isOverdue() {
        int longest = members.values().stream()
                .mapToInt(member -> member.rebalanceMillis)
                .max()
                .orElse(0);
        return clock.getAsLong() - phaseBeganMillis >= longest;
    }

    private void endRoundIfDue() {
        long now = clock.getAsLong();
        boolean allHere = expected.isEmpty()
                && now >= firstJoinEndsMillis
                && members.values().stream().allMatch(member -> member.joining != null);
        if (!allHere && !isOverdue()) {
            return;
        }
        // A static member keeps its place until its session ends.
        members.values().removeIf(member -> member.joining == null && member.instanceId == null);
        List<String> present = members.values().stream()
                .filter(member -> member.joining != null)
                .map(member -> member.id)
                .toList();
        if (present.isEmpty() && !members.isEmpty()) {
            phaseBeganMillis = now;
            return;
        }
        generation++;
        phaseBeganMillis = now;
        firstJoinEndsMillis = Long.MIN_VALUE;
        if (members.isEmpty()) {
            state = State.EMPTY;
            protocol = null;
            leader = null;
            var unused = save();
            return;
        }
        state = State.COMPLETING;
        assigned = false;
        protocol = vote();
        leader = leader != null && present.contains(leader) ? leader : present.get(0);
        for (ClassicMember member : members.values()) {
            member.synced = false;
            member.answerJoin(joined(member), now);
        }
    }

    /** Of the protocols that all have, the one that most prefer. */
    private String vote() {
        Map<String, Boolean> common = new HashMap<>();
        Map<String, Integer> votes = new LinkedHashMap<>();
        members.values()
                .forEach(member -> member.protocols.stream()
                        .map(Protocol::name)
                        .filter(name -> common.computeIfAbsent(name, this::allHave))
                        .findFirst()
                        .ifPresent(name -> votes.merge(name, 1, Integer::sum)));
        return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    private JoinGroupResponseData joined(ClassicMember member) {
        JoinGroupResponseData response = new JoinGroupResponseData()
                .setMemberId(member.id)
                .setGenerationId(generation)
                .setProtocolType(protocolType)
                .setProtocolName(protocol)
                .setLeader(leader);
        if (member.id.equals(leader)) {
            members.values()
                    .forEach(each -> response.members()
                            .add(new JoinGroupResponseData.JoinGroupResponseMember()
                                    .setMemberId(each.id)
                                    .setGroupInstanceId(each.instanceId)
                                    .setMetadata(each.metadata(protocol).orElseThrow())));
        }
        return response;
    }

    CompletableFuture<SyncGroupResponseData> sync(SyncGroupRequestData request) {
        Errors error = check(request.memberId(), request.groupInstanceId(), request.generationId());
        if (error != Errors.NONE) {
            return completedFuture(refusedSync(error));
        }
        if ((request.protocolType() != null && !request.protocolType().equals(protocolType))
                || (request.protocolName() != null && !request.protocolName().equals(protocol))) {
            return completedFuture(refusedSync(Errors.INCONSISTENT_GROUP_PROTOCOL));
        }
        if (state == State.PREPARING) {
            return completedFuture(refusedSync(Errors.REBALANCE_IN_PROGRESS));
        }
        ClassicMember member = requireNonNull(members.get(request.memberId()));
        member.synced = true;
        if (state == State.STABLE) {
            return completedFuture(synced(member));
        }
        member.answerSync(refusedSync(Errors.REBALANCE_IN_PROGRESS), clock.getAsLong());
        CompletableFuture<SyncGroupResponseData> response = new CompletableFuture<>();
        member.syncing = response;
        if (member.id.equals(leader) && !assigned) {
            assign(request.assignments());
        }
        return response;
    }

    /** Nobody gets a share before the lake has them all, so that members can go on under the next coordinator. */
    private void assign(List<SyncGroupRequestData.SyncGroupRequestAssignment> assignments) {
        assigned = true;
        members.values().forEach(member -> member.assignment = new byte[0]);
        assignments.stream()
                .filter(share -> members.containsKey(share.memberId()))
                .forEach(share -> requireNonNull(members.get(share.memberId())).assignment = share.assignment());
        int saving = generation;
        var unused = save().thenRun(() -> {
            synchronized (this) {
                if (state == State.COMPLETING && generation == saving) {
                    state = State.STABLE;
                    members.values().forEach(member -> member.answerSync(synced(member), clock.getAsLong()));
                }
            }
        });
    }

    private SyncGroupResponseData synced(ClassicMember member) {
        return new SyncGroupResponseData()
                .setProtocolType(protocolType)
                .setProtocolName(protocol)
                .setAssignment(member.assignment);
    }

    private static SyncGroupResponseData refusedSync(Errors error) {
        return new SyncGroupResponseData().setErrorCode(error.code());
    }

    Errors heartbeat(HeartbeatRequestData request) {
        Errors error = check(request.memberId(), request.groupInstanceId(), request.generationId());
        return error == Errors.NONE && state == State.PREPARING ? Errors.REBALANCE_IN_PROGRESS : error;
    }

    /** Whether a commit may be taken. One from outside the group may be while that is empty. */
    Errors checkCommit(OffsetCommitRequestData request) {
        if (request.generationIdOrMemberEpoch() < 0 && state == State.EMPTY) {
            return Errors.NONE;
        }
        Errors error = check(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        return error == Errors.NONE && state == State.COMPLETING ? Errors.REBALANCE_IN_PROGRESS : error;
    }

    /** A static member can be named by its instance alone. */
    Errors leave(String memberId, @Nullable String instanceId) {
        ClassicMember instance = withInstanceId(instanceId);
        String id = memberId.isEmpty() && instance != null ? instance.id : memberId;
        if (expected.remove(id) != null) {
            tick();
            return Errors.NONE;
        }
        Errors error = check(id, instanceId);
        if (error == Errors.NONE) {
            remove(member -> member.id.equals(id));
        }
        return error;
    }

    /** Time has passed. */
    void tick() {
        long now = clock.getAsLong();
        expected.values().removeIf(deadline -> deadline < now);
        remove(member -> member.hasExpired(now) || (state != State.PREPARING && !member.synced && isOverdue()));
        if (state == State.PREPARING) {
            endRoundIfDue();
        }
    }

    private void remove(Predicate<ClassicMember> gone) {
        List<ClassicMember> leaving = members.values().stream().filter(gone).toList();
        for (ClassicMember member : leaving) {
            members.remove(member.id);
            member.refuse(Errors.UNKNOWN_MEMBER_ID, clock.getAsLong());
        }
        if (!leaving.isEmpty()) {
            rebalance();
        }
    }

    /** Makes an empty group one that never was. */
    void forget() {
        expected.clear();
        protocolType = "";
        generation = 0;
    }

    /** Sends all who wait to the next coordinator. */
    void close() {
        members.values().forEach(member -> member.refuse(Errors.NOT_COORDINATOR, clock.getAsLong()));
    }

    /** A request that passes counts as a heartbeat. */
    private Errors check(String memberId, @Nullable String instanceId, int itsGeneration) {
        Errors error = check(memberId, instanceId);
        if (error != Errors.NONE || itsGeneration != generation) {
            return error == Errors.NONE ? Errors.ILLEGAL_GENERATION : error;
        }
        requireNonNull(members.get(memberId)).heardAtMillis = clock.getAsLong();
        return Errors.NONE;
    }

    private Errors check(String memberId, @Nullable String instanceId) {
        ClassicMember member = instanceId == null ? members.get(memberId) : withInstanceId(instanceId);
        return member == null
                ? Errors.UNKNOWN_MEMBER_ID
                : member.id.equals(memberId) ? Errors.NONE : Errors.FENCED_INSTANCE_ID;
    }

    private @Nullable ClassicMember withInstanceId(@Nullable String instanceId) {
        return instanceId == null
                ? null
                : members.values().stream()
                        .filter(member -> instanceId.equals(member.instanceId))
                        .findAny()
                        .orElse(null);
    }

    private CompletableFuture<?> save() {
        return saver.apply(new Membership(
                generation,
                protocolType,
                protocol,
                leader,
                members.values().stream().map(ClassicMember::stored).toList()));
    }

    /** Each with the name that Kafka's tools know. */
    enum State {
        EMPTY("Empty"),
        PREPARING("PreparingRebalance"),
        COMPLETING("CompletingRebalance"),
        STABLE("Stable");

        final String label;

        State(String label) {
            this.label = label;
        }
    }

    /** A JoinGroup request, and who sent it. */
    record Join(JoinGroupRequestData request, short version, String clientId, String clientHost) {
        List<Protocol> protocols() {
            return request.protocols().stream()
                    .map(offered -> new Protocol(offered.name(), offered.metadata()))
                    .toList();
        }
    }
}

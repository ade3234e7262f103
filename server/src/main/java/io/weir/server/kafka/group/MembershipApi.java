package io.weir.server.kafka.group;

import io.weir.lake.error.OperatorLog;
import io.weir.server.auth.Authenticator;
import io.weir.server.kafka.protocol.KafkaRequest;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.LeaveGroupRequest;
import org.apache.kafka.common.requests.LeaveGroupResponse;
import org.apache.kafka.common.requests.SyncGroupRequest;

/** The requests about who is in a group. Each may block to read it. */
final class MembershipApi {
    private static final int MIN_SESSION_MILLIS = 6000;
    private static final int MAX_SESSION_MILLIS = 1_800_000;

    /** A member's id is made of these, and must fit the protocol's strings. */
    private static final int MAX_ID_CHARS = 1024;

    private static final int MAX_PROTOCOLS = 64;

    private final GroupCoordinator coordinator;

    MembershipApi(GroupCoordinator coordinator) {
        this.coordinator = coordinator;
    }

    CompletableFuture<? extends ApiMessage> join(KafkaRequest request, String clientHost, Authenticator.Caller caller)
            throws IOException {
        JoinGroupRequestData data = request.data(JoinGroupRequestData.class);
        ClassicGroup.Join join =
                new ClassicGroup.Join(data, request.version(), request.header().clientId(), "/" + clientHost);
        if (data.sessionTimeoutMs() < MIN_SESSION_MILLIS || data.sessionTimeoutMs() > MAX_SESSION_MILLIS) {
            throw Errors.INVALID_SESSION_TIMEOUT.exception();
        }
        if (Objects.toString(data.groupInstanceId()).length() + join.clientId().length() > MAX_ID_CHARS
                || data.protocols().size() > MAX_PROTOCOLS) {
            throw Errors.INVALID_REQUEST.exception();
        }
        if (!GroupRights.subscribed(data.protocolType(), join.protocols())
                .allMatch(topic -> GroupRights.mayRead(caller, topic))) {
            throw Errors.GROUP_AUTHORIZATION_FAILED.exception();
        }
        if (!coordinator.admits(checked(data.groupId()))) {
            throw Errors.GROUP_MAX_SIZE_REACHED.exception();
        }
        return change(data.groupId(), request, group -> {
            if (data.memberId().isEmpty() && !GroupRights.mayUse(caller, group)) {
                throw Errors.GROUP_AUTHORIZATION_FAILED.exception();
            }
            return group.join(join);
        });
    }

    CompletableFuture<? extends ApiMessage> sync(KafkaRequest request) throws IOException {
        SyncGroupRequestData data = request.data(SyncGroupRequestData.class);
        if (!((SyncGroupRequest) request.body()).areMandatoryProtocolTypeAndNamePresent()) {
            throw Errors.INCONSISTENT_GROUP_PROTOCOL.exception();
        }
        return change(checked(data.groupId()), request, group -> group.sync(data));
    }

    private <T> T change(String name, KafkaRequest request, Function<ClassicGroup, T> change) throws IOException {
        return coordinator.with(name, group -> {
            try {
                if (!group.hasRoomFor(request.heapBytes())) {
                    OperatorLog.warn("the members of Kafka's groups fill their share of the heap; raise the heap");
                    throw Errors.COORDINATOR_NOT_AVAILABLE.exception();
                }
                return change.apply(group.members);
            } finally {
                group.recount();
            }
        });
    }

    HeartbeatResponseData heartbeat(HeartbeatRequestData request) throws IOException {
        return new HeartbeatResponseData()
                .setErrorCode(coordinator
                        .with(checked(request.groupId()), group -> group.members.heartbeat(request))
                        .code());
    }

    ApiMessage leave(KafkaRequest request, Authenticator.Caller caller) throws IOException {
        LeaveGroupRequest leave = (LeaveGroupRequest) request.body();
        List<LeaveGroupResponseData.MemberResponse> results = coordinator.with(
                checked(leave.data().groupId()),
                group -> leave.members().stream()
                        .map(member -> new LeaveGroupResponseData.MemberResponse()
                                .setMemberId(member.memberId())
                                .setGroupInstanceId(member.groupInstanceId())
                                .setErrorCode((member.memberId().isEmpty() && !GroupRights.mayUse(caller, group.members)
                                                ? Errors.GROUP_AUTHORIZATION_FAILED
                                                : group.members.leave(member.memberId(), member.groupInstanceId()))
                                        .code()))
                        .toList());
        return new LeaveGroupResponse(results, Errors.NONE, 0, request.version()).data();
    }

    DescribeGroupsResponseData describe(KafkaRequest request, Authenticator.Caller caller) throws IOException {
        DescribeGroupsResponseData response = new DescribeGroupsResponseData();
        for (String name : request.data(DescribeGroupsRequestData.class).groups()) {
            DescribedGroup described = new DescribedGroup().setGroupId(name);
            response.groups().add(coordinator.with(name, group -> {
                if (!GroupRights.mayUse(caller, group.members)) {
                    return described.setErrorCode(Errors.GROUP_AUTHORIZATION_FAILED.code());
                }
                if (group.exists()) {
                    return describe(group.members, described);
                }
                described.setGroupState("Dead");
                return request.version() < 6
                        ? described
                        : described
                                .setErrorCode(Errors.GROUP_ID_NOT_FOUND.code())
                                .setErrorMessage("there is no such group");
            }));
        }
        return response;
    }

    private static DescribedGroup describe(ClassicGroup group, DescribedGroup described) {
        boolean stable = group.state() == ClassicGroup.State.STABLE;
        group.members()
                .forEach(member -> described
                        .members()
                        .add(new DescribeGroupsResponseData.DescribedGroupMember()
                                .setMemberId(member.id)
                                .setGroupInstanceId(member.instanceId)
                                .setClientId(member.clientId)
                                .setClientHost(member.clientHost)
                                .setMemberMetadata(
                                        stable
                                                ? member.metadata(group.protocol())
                                                        .orElseThrow()
                                                : new byte[0])
                                .setMemberAssignment(member.assignment)));
        return described
                .setGroupState(group.state().label)
                .setProtocolType(group.protocolType())
                .setProtocolData(stable ? group.protocol() : "");
    }

    ListGroupsResponseData list(ListGroupsRequestData request, Authenticator.Caller caller) throws IOException {
        ListGroupsResponseData response = new ListGroupsResponseData();
        for (String name : passes(request.typesFilter(), "classic") ? coordinator.names() : List.<String>of()) {
            coordinator.with(
                    name,
                    group -> group.exists()
                            && passes(request.statesFilter(), group.members.state().label)
                            && GroupRights.mayUse(caller, group.members)
                            && group.topicsWithOffsets().stream().allMatch(topic -> GroupRights.mayRead(caller, topic))
                            && response.groups()
                                    .add(new ListGroupsResponseData.ListedGroup()
                                            .setGroupId(name)
                                            .setProtocolType(group.members.protocolType())
                                            .setGroupState(group.members.state().label)
                                            .setGroupType("classic")));
        }
        return response;
    }

    private static boolean passes(List<String> filter, String value) {
        return filter.isEmpty()
                || filter.stream().anyMatch(wanted -> wanted.strip().equalsIgnoreCase(value));
    }

    private static String checked(String name) {
        if (name.isEmpty()) {
            throw Errors.INVALID_GROUP_ID.exception();
        }
        return name;
    }
}

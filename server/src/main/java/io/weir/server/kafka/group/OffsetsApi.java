package io.weir.server.kafka.group;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Status;
import io.weir.api.relay.AlterOffsetsRequest;
import io.weir.api.relay.AlterOffsetsResponse;
import io.weir.lake.group.KafkaGroupState;
import io.weir.lake.group.KafkaGroupState.Commit;
import io.weir.lake.store.Futures;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponsePartition;
import org.apache.kafka.common.message.OffsetCommitResponseData.OffsetCommitResponseTopic;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestTopic;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponsePartition;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponseTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartition;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopic;
import org.apache.kafka.common.protocol.Errors;

/** The requests that read or change a group's committed offsets. Each may block to read the group. */
final class OffsetsApi {
    private static final int MAX_METADATA_CHARS = 4096;
    private static final Commit NONE = new Commit(KafkaGroupState.NO_OFFSET, "");

    private final GroupCoordinator coordinator;

    OffsetsApi(GroupCoordinator coordinator) {
        this.coordinator = coordinator;
    }

    CompletableFuture<OffsetCommitResponseData> commit(OffsetCommitRequestData request, Authenticator.Caller caller)
            throws IOException {
        if (request.generationIdOrMemberEpoch() < 0 && !coordinator.admits(request.groupId())) {
            throw Errors.GROUP_MAX_SIZE_REACHED.exception();
        }
        return coordinator.with(request.groupId(), group -> {
            boolean ofNoGroup = !group.exists() && request.generationIdOrMemberEpoch() >= 0;
            (ofNoGroup ? Errors.ILLEGAL_GENERATION : group.members.checkCommit(request)).maybeThrow();
            return group.submit(record -> {
                OffsetCommitResponseData response = new OffsetCommitResponseData();
                for (OffsetCommitRequestTopic topic : request.topics()) {
                    OffsetCommitResponseTopic answer = new OffsetCommitResponseTopic().setName(topic.name());
                    for (OffsetCommitRequestPartition part : topic.partitions()) {
                        Errors error = GroupRights.mayRead(caller, topic.name())
                                ? commit(record, topic.name(), part)
                                : Errors.TOPIC_AUTHORIZATION_FAILED;
                        answer.partitions()
                                .add(new OffsetCommitResponsePartition()
                                        .setPartitionIndex(part.partitionIndex())
                                        .setErrorCode(error.code()));
                    }
                    response.topics().add(answer);
                }
                return response;
            });
        });
    }

    private static Errors commit(GroupRecord record, String topic, OffsetCommitRequestPartition part)
            throws IOException {
        String metadata = Objects.requireNonNullElse(part.committedMetadata(), "");
        if (part.partitionIndex() < 0 || part.partitionIndex() >= record.partitionsOf(topic)) {
            return Errors.UNKNOWN_TOPIC_OR_PARTITION;
        }
        if (metadata.length() > MAX_METADATA_CHARS) {
            return Errors.OFFSET_METADATA_TOO_LARGE;
        }
        record.offsets(topic).put(part.partitionIndex(), new Commit(part.committedOffset(), metadata));
        return Errors.NONE;
    }

    CompletableFuture<OffsetFetchResponseData> fetch(OffsetFetchRequestData request, Authenticator.Caller caller)
            throws IOException {
        return coordinator.with(
                request.groupId(),
                group -> group.submit(record -> {
                    OffsetFetchResponseData response = new OffsetFetchResponseData();
                    if (request.topics() != null) {
                        for (OffsetFetchRequestData.OffsetFetchRequestTopic topic : request.topics()) {
                            boolean allowed = GroupRights.mayRead(caller, topic.name());
                            response.topics()
                                    .add(fetched(
                                            topic.name(),
                                            topic.partitionIndexes(),
                                            allowed ? record.offsets(topic.name()) : Map.of(),
                                            allowed ? Errors.NONE : Errors.TOPIC_AUTHORIZATION_FAILED));
                        }
                        return response;
                    }
                    for (String topic : record.topics()) {
                        Map<Integer, Commit> offsets = record.offsets(topic);
                        if (GroupRights.mayRead(caller, topic) && !offsets.isEmpty()) {
                            response.topics().add(fetched(topic, offsets.keySet(), offsets, Errors.NONE));
                        }
                    }
                    return response;
                }));
    }

    private static OffsetFetchResponseTopic fetched(
            String topic, Collection<Integer> partitions, Map<Integer, Commit> offsets, Errors error) {
        return new OffsetFetchResponseTopic()
                .setName(topic)
                .setPartitions(partitions.stream()
                        .map(partition -> new OffsetFetchResponsePartition()
                                .setPartitionIndex(partition)
                                .setCommittedOffset(
                                        offsets.getOrDefault(partition, NONE).offset())
                                .setMetadata(
                                        offsets.getOrDefault(partition, NONE).metadata())
                                .setErrorCode(error.code()))
                        .toList());
    }

    CompletableFuture<OffsetDeleteResponseData> delete(OffsetDeleteRequestData request, Authenticator.Caller caller)
            throws IOException {
        return coordinator.with(request.groupId(), group -> {
            if (!group.exists()) {
                throw Errors.GROUP_ID_NOT_FOUND.exception();
            }
            Set<String> subscribed = GroupRights.subscribed(group.members).collect(Collectors.toSet());
            return group.submit(record -> {
                OffsetDeleteResponseData response = new OffsetDeleteResponseData();
                for (OffsetDeleteRequestTopic topic : request.topics()) {
                    OffsetDeleteResponseTopic answer = new OffsetDeleteResponseTopic().setName(topic.name());
                    Errors refusal = !caller.may(Right.ADMIN, topic.name())
                            ? Errors.TOPIC_AUTHORIZATION_FAILED
                            : subscribed.contains(topic.name()) ? Errors.GROUP_SUBSCRIBED_TO_TOPIC : Errors.NONE;
                    for (OffsetDeleteRequestData.OffsetDeleteRequestPartition part : topic.partitions()) {
                        Errors error =
                                refusal == Errors.NONE ? delete(record, topic.name(), part.partitionIndex()) : refusal;
                        answer.partitions()
                                .add(new OffsetDeleteResponsePartition()
                                        .setPartitionIndex(part.partitionIndex())
                                        .setErrorCode(error.code()));
                    }
                    response.topics().add(answer);
                }
                return response;
            });
        });
    }

    private static Errors delete(GroupRecord record, String topic, int partition) throws IOException {
        record.offsets(topic).remove(partition);
        return partition >= 0 && partition < record.partitionsOf(topic)
                ? Errors.NONE
                : Errors.UNKNOWN_TOPIC_OR_PARTITION;
    }

    CompletableFuture<DeleteGroupsResponseData> deleteGroups(
            DeleteGroupsRequestData request, Authenticator.Caller caller) throws IOException {
        List<CompletableFuture<DeleteGroupsResponseData.DeletableGroupResult>> results = new ArrayList<>();
        for (String name : new LinkedHashSet<>(request.groupsNames())) {
            results.add(coordinator
                    .with(name, group -> deleteGroup(group, caller))
                    .thenApply(error -> new DeleteGroupsResponseData.DeletableGroupResult()
                            .setGroupId(name)
                            .setErrorCode(error.code())));
        }
        return Futures.all(results).thenApply(all -> {
            DeleteGroupsResponseData response = new DeleteGroupsResponseData();
            response.results().addAll(all);
            return response;
        });
    }

    private static CompletableFuture<Errors> deleteGroup(CoordinatedGroup group, Authenticator.Caller caller) {
        if (!group.exists() || !group.members.members().isEmpty()) {
            return completedFuture(group.exists() ? Errors.NON_EMPTY_GROUP : Errors.GROUP_ID_NOT_FOUND);
        }
        if (!group.topicsWithOffsets().stream().allMatch(topic -> caller.may(Right.ADMIN, topic))) {
            return completedFuture(Errors.GROUP_AUTHORIZATION_FAILED);
        }
        group.members.forget();
        return group.submit(record -> {
            record.clear();
            return Errors.NONE;
        });
    }

    /** The positions afterwards. A consumer keeps its own, so one that is running would undo the change. */
    CompletableFuture<AlterOffsetsResponse> alter(AlterOffsetsRequest request) throws IOException {
        String topic = request.getTopic();
        return coordinator.with(request.getGroup(), group -> {
            if (!request.getDespiteMembers()
                    && GroupRights.subscribed(group.members).anyMatch(topic::equals)) {
                throw Status.FAILED_PRECONDITION
                        .withDescription(
                                "Kafka group " + request.getGroup() + " has members that read topic " + topic
                                        + "; stop them first. One that was killed counts until its session.timeout.ms has passed")
                        .asRuntimeException();
            }
            if (request.getForget()
                    && group.members.isUnused()
                    && Set.of(topic).containsAll(group.topicsWithOffsets())) {
                group.members.forget();
            }
            return group.submit(record -> {
                Map<Integer, Commit> offsets = record.offsets(topic);
                request.getOffsetsMap().forEach((partition, offset) -> offsets.put(partition, new Commit(offset, "")));
                offsets.keySet().removeIf(partition -> request.getForget());
                return AlterOffsetsResponse.newBuilder()
                        .addAllPositions(IntStream.range(0, record.partitionsOf(topic))
                                .mapToObj(partition ->
                                        offsets.getOrDefault(partition, NONE).offset())
                                .toList())
                        .build();
            });
        });
    }
}

package io.weir.tests.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ConsumerProtocolSubscription;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Requests about one partition or one member. */
final class Requests {
    private Requests() {}

    static CreateTopicsRequestData create(String name, int partitions, int replicas, String... config) {
        CreateTopicsRequestData.CreatableTopic topic = new CreateTopicsRequestData.CreatableTopic()
                .setName(name)
                .setNumPartitions(partitions)
                .setReplicationFactor((short) replicas);
        for (int index = 0; index < config.length; index += 2) {
            topic.configs()
                    .add(new CreateTopicsRequestData.CreatableTopicConfig()
                            .setName(config[index])
                            .setValue(config[index + 1]));
        }
        CreateTopicsRequestData request = new CreateTopicsRequestData();
        request.topics().add(topic);
        return request;
    }

    static MetadataRequestData metadata(String topic, boolean create) {
        return new MetadataRequestData()
                .setAllowAutoTopicCreation(create)
                .setTopics(List.of(new MetadataRequestData.MetadataRequestTopic().setName(topic)));
    }

    static DescribeConfigsRequestData configs(String topic, String... names) {
        return new DescribeConfigsRequestData()
                .setResources(List.of(new DescribeConfigsRequestData.DescribeConfigsResource()
                        .setResourceType((byte) 2)
                        .setResourceName(topic)
                        .setConfigurationKeys(List.of(names))));
    }

    static ListOffsetsRequestData listOffsets(String topic, int partition, long timestamp) {
        return new ListOffsetsRequestData()
                .setReplicaId(-1)
                .setTopics(List.of(new ListOffsetsRequestData.ListOffsetsTopic()
                        .setName(topic)
                        .setPartitions(List.of(new ListOffsetsRequestData.ListOffsetsPartition()
                                .setPartitionIndex(partition)
                                .setTimestamp(timestamp)))));
    }

    static OffsetCommitRequestData commit(String group, String topic, int partition, long offset, String metadata) {
        return new OffsetCommitRequestData()
                .setGroupId(group)
                .setTopics(List.of(new OffsetCommitRequestData.OffsetCommitRequestTopic()
                        .setName(topic)
                        .setPartitions(List.of(new OffsetCommitRequestData.OffsetCommitRequestPartition()
                                .setPartitionIndex(partition)
                                .setCommittedOffset(offset)
                                .setCommittedMetadata(metadata)))));
    }

    static OffsetFetchRequestData committed(String group, String topic) {
        return new OffsetFetchRequestData()
                .setGroupId(group)
                .setTopics(
                        topic == null
                                ? null
                                : List.of(new OffsetFetchRequestData.OffsetFetchRequestTopic()
                                        .setName(topic)
                                        .setPartitionIndexes(List.of(0, 1))));
    }

    static DescribeGroupsRequestData describe(String group) {
        return new DescribeGroupsRequestData().setGroups(List.of(group));
    }

    static JoinGroupRequestData join(String group, String member, String... protocols) {
        JoinGroupRequestData request = new JoinGroupRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setProtocolType("consumer")
                .setSessionTimeoutMs(60_000)
                .setRebalanceTimeoutMs(60_000);
        byte[] subscription = MessageUtil.toVersionPrefixedBytes(
                (short) 0, new ConsumerProtocolSubscription().setTopics(List.of("plain")));
        Stream.of(protocols)
                .forEach(name -> request.protocols()
                        .add(new JoinGroupRequestData.JoinGroupRequestProtocol()
                                .setName(name)
                                .setMetadata(subscription)));
        return request;
    }

    static SyncGroupRequestData sync(String group, String member, int generation, String... assigned) {
        return new SyncGroupRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setGenerationId(generation)
                .setAssignments(IntStream.range(0, assigned.length)
                        .mapToObj(index -> new SyncGroupRequestData.SyncGroupRequestAssignment()
                                .setMemberId(assigned[index])
                                .setAssignment(new byte[] {(byte) index}))
                        .toList());
    }

    static HeartbeatRequestData heartbeat(String group, String member, int generation) {
        return new HeartbeatRequestData().setGroupId(group).setMemberId(member).setGenerationId(generation);
    }

    static LeaveGroupRequestData leave(String group, String member, String instance) {
        return new LeaveGroupRequestData()
                .setGroupId(group)
                .setMembers(List.of(new LeaveGroupRequestData.MemberIdentity()
                        .setMemberId(member)
                        .setGroupInstanceId(instance)));
    }

    static OffsetDeleteRequestData deleteOffset(String group, String topic, int partition) {
        OffsetDeleteRequestData request = new OffsetDeleteRequestData().setGroupId(group);
        request.topics()
                .add(new OffsetDeleteRequestData.OffsetDeleteRequestTopic()
                        .setName(topic)
                        .setPartitions(List.of(new OffsetDeleteRequestData.OffsetDeleteRequestPartition()
                                .setPartitionIndex(partition))));
        return request;
    }

    static ProduceRequestData produce(String topic, int partition, MemoryRecords records) {
        ProduceRequestData request =
                new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
        request.topicData()
                .add(new ProduceRequestData.TopicProduceData()
                        .setName(topic)
                        .setPartitionData(List.of(new ProduceRequestData.PartitionProduceData()
                                .setIndex(partition)
                                .setRecords(records))));
        return request;
    }

    static MemoryRecords idempotent(long producer, int epoch, int sequence, String... values) {
        return MemoryRecords.withIdempotentRecords(
                Compression.NONE,
                producer,
                (short) epoch,
                sequence,
                Stream.of(values)
                        .map(value -> new SimpleRecord(1000, null, value.getBytes(UTF_8)))
                        .toArray(SimpleRecord[]::new));
    }

    static FetchRequestData fetch(String topic, int partition, long offset, int maxBytes) {
        return new FetchRequestData()
                .setMinBytes(1)
                .setTopics(List.of(new FetchRequestData.FetchTopic()
                        .setTopic(topic)
                        .setPartitions(List.of(new FetchRequestData.FetchPartition()
                                .setPartition(partition)
                                .setFetchOffset(offset)
                                .setPartitionMaxBytes(maxBytes)))));
    }
}

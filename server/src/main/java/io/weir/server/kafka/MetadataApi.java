package io.weir.server.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.Lake;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.layout.TopicName;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.store.Futures;
import io.weir.lake.topic.TopicCache;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.auth.Authenticator;
import io.weir.server.kafka.protocol.KafkaRequest;
import io.weir.server.routing.TopicCreator;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest;
import org.apache.kafka.common.requests.MetadataRequest;

/** Tells clients of one broker, which leads every partition and coordinates every group. Any door can be that broker. */
final class MetadataApi {
    static final int BROKER = 1;

    private final Lake lake;
    private final TopicCache topics;
    private final TopicCreator creator;
    private final Executor threads;

    MetadataApi(Lake lake, TopicCache topics, TopicCreator creator, Executor threads) {
        this.lake = lake;
        this.topics = topics;
        this.creator = creator;
        this.threads = threads;
    }

    /** It is the same at every door, and through every run. */
    private Uuid idOf(String thing) {
        UUID id = UUID.nameUUIDFromBytes((lake.store().uri() + " " + thing).getBytes(UTF_8));
        // With its first bit clear, it does not begin with a dash, which tools take for an option.
        return new Uuid(id.getMostSignificantBits() & Long.MAX_VALUE, id.getLeastSignificantBits());
    }

    Uuid idOf(TopicCache.Topic topic) {
        return idOf(topic.definition().name() + " " + topic.beganAfter());
    }

    /** It fails if the topics cannot be listed, as an empty list would make consumers give theirs up. */
    CompletableFuture<MetadataResponseData> metadata(
            KafkaRequest request, KafkaSession session, Authenticator.Caller caller) {
        MetadataRequestData data = request.data(MetadataRequestData.class);
        CompletableFuture<List<MetadataResponseTopic>> described;
        if (((MetadataRequest) request.body()).isAllTopics()) {
            described = all(caller);
        } else if (data.topics().stream().allMatch(topic -> topic.topicId().equals(Uuid.ZERO_UUID))) {
            described = describe(
                    data.topics().stream().map(topic -> Objects.requireNonNullElse(topic.name(), "")),
                    data.allowAutoTopicCreation(),
                    caller);
        } else {
            described = all(caller)
                    .thenApply(all -> data.topics().stream()
                            .map(wanted -> withId(wanted.topicId(), all))
                            .toList());
        }
        return described.thenApply(found -> {
            MetadataResponseData response =
                    new MetadataResponseData().setClusterId(idOf("").toString()).setControllerId(BROKER);
            response.brokers()
                    .add(new MetadataResponseData.MetadataResponseBroker()
                            .setNodeId(BROKER)
                            .setHost(session.broker.host())
                            .setPort(session.broker.port()));
            response.topics().addAll(found);
            return response;
        });
    }

    private static MetadataResponseTopic withId(Uuid id, List<MetadataResponseTopic> all) {
        return all.stream()
                .filter(topic -> topic.topicId().equals(id))
                .findAny()
                .orElseGet(() -> new MetadataResponseTopic()
                        .setName(null)
                        .setTopicId(id)
                        .setErrorCode(Errors.UNKNOWN_TOPIC_ID.code()));
    }

    private CompletableFuture<List<MetadataResponseTopic>> all(Authenticator.Caller caller) {
        return Futures.call(threads, lake.topics()::names)
                .thenCompose(names -> describe(names.stream().filter(caller::covers), false, caller))
                .thenApply(found -> found.stream()
                        .filter(topic -> topic.errorCode() != Errors.UNKNOWN_TOPIC_OR_PARTITION.code())
                        .toList());
    }

    private CompletableFuture<List<MetadataResponseTopic>> describe(
            Stream<String> names, boolean create, Authenticator.Caller caller) {
        return Futures.all(names.distinct()
                .map(name -> Futures.call(threads, () -> describe(name, create, caller)))
                .toList());
    }

    private MetadataResponseTopic describe(String name, boolean create, Authenticator.Caller caller) {
        MetadataResponseTopic described = new MetadataResponseTopic().setName(name);
        if (!caller.covers(name) || !TopicName.isValid(name)) {
            return described.setErrorCode(
                    (caller.covers(name) ? Errors.INVALID_TOPIC_EXCEPTION : Errors.TOPIC_AUTHORIZATION_FAILED).code());
        }
        try {
            Optional<TopicCache.Topic> found = topics.find(name);
            if (found.isEmpty()) {
                if (create) {
                    creator.define(
                            name,
                            stored -> stored == null
                                    ? TopicConfigs.define(name, TopicDefinition.DEFAULT_PARTITIONS, Map.of())
                                    : stored);
                } else {
                    creator.require(name, false);
                }
                found = topics.find(name);
            }
            TopicCache.Topic topic = found.orElseThrow(() -> new IOException("it has just been removed"));
            for (int partition = 0; partition < topic.definition().partitions(); partition++) {
                // With no leader's epoch, clients do not look for a truncated log, which Weir never has.
                described
                        .partitions()
                        .add(new MetadataResponseData.MetadataResponsePartition()
                                .setPartitionIndex(partition)
                                .setLeaderId(BROKER)
                                .setReplicaNodes(List.of(BROKER))
                                .setIsrNodes(List.of(BROKER)));
            }
            return described.setTopicId(idOf(topic));
        } catch (IOException e) {
            return described.setErrorCode(Errors.LEADER_NOT_AVAILABLE.code());
        } catch (RefusedException e) {
            if (e.reason() == RefusedException.Reason.INVALID || e.reason() == RefusedException.Reason.TOO_LARGE) {
                // This answer has no room for a reason.
                OperatorLog.warn("a Kafka client cannot have topic " + name + ": " + e.getMessage());
            }
            return described.setErrorCode(
                    switch (e.reason()) {
                        case NOT_FOUND, TOO_LARGE -> Errors.UNKNOWN_TOPIC_OR_PARTITION.code();
                        case INVALID -> Errors.INVALID_TOPIC_EXCEPTION.code();
                        default -> Errors.LEADER_NOT_AVAILABLE.code();
                    });
        }
    }

    static FindCoordinatorResponseData findCoordinator(KafkaRequest request, KafkaSession session) {
        FindCoordinatorRequestData data = request.data(FindCoordinatorRequestData.class);
        FindCoordinatorResponseData.Coordinator found =
                new FindCoordinatorResponseData.Coordinator().setErrorMessage(null);
        if (data.keyType() == FindCoordinatorRequest.CoordinatorType.GROUP.id()) {
            found.setNodeId(BROKER).setHost(session.broker.host()).setPort(session.broker.port());
        } else {
            // librdkafka gives up only for this code, and Java's client shows the reason only for others.
            Errors error =
                    session.isJavaClient() ? Errors.UNSUPPORTED_VERSION : Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
            found.setNodeId(-1).setPort(-1).setErrorCode(error.code()).setErrorMessage(ProduceApi.NO_TRANSACTIONS);
        }
        FindCoordinatorResponseData response = new FindCoordinatorResponseData();
        return request.version() >= FindCoordinatorRequest.MIN_BATCHED_VERSION
                ? response.setCoordinators(data.coordinatorKeys().stream()
                        .map(key -> found.duplicate().setKey(key))
                        .toList())
                : response.setNodeId(found.nodeId())
                        .setHost(found.host())
                        .setPort(found.port())
                        .setErrorCode(found.errorCode())
                        .setErrorMessage(found.errorMessage());
    }
}

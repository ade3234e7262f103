package io.weir.server.kafka;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Context;
import io.grpc.Status;
import io.weir.api.v1.DropRequest;
import io.weir.api.v1.DropResponse;
import io.weir.api.v1.UpkeepServiceGrpc;
import io.weir.lake.error.FailureText;
import io.weir.lake.layout.TopicName;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.topic.TopicCache;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.protocol.Errors;

/** Creates, describes and deletes topics. Creating and describing block. */
final class TopicAdminApi {
    private static final int MAX_CONFIG_CHARS = 256;

    private final KafkaBackend backend;
    private final TopicCache topics;
    private final MetadataApi metadata;

    TopicAdminApi(KafkaBackend backend, TopicCache topics, MetadataApi metadata) {
        this.backend = backend;
        this.topics = topics;
        this.metadata = metadata;
    }

    CreateTopicsResponseData create(CreateTopicsRequestData request, Authenticator.Caller caller) {
        CreateTopicsResponseData response = new CreateTopicsResponseData();
        for (CreatableTopic wanted : request.topics()) {
            CreatableTopicResult result =
                    new CreatableTopicResult().setName(wanted.name()).setErrorMessage(null);
            try {
                create(wanted, request.validateOnly(), caller, result);
            } catch (ApiException e) {
                result.setErrorCode(Errors.forException(e).code()).setErrorMessage(e.getMessage());
            }
            response.topics().add(result);
        }
        return response;
    }

    private void create(
            CreatableTopic wanted, boolean validateOnly, Authenticator.Caller caller, CreatableTopicResult result) {
        String name = wanted.name();
        if (!caller.may(Right.PUBLISH, name) && !caller.may(Right.ADMIN, name)) {
            throw new TopicAuthorizationException(
                    "the token lacks both the publish and the admin right on topic " + name);
        }
        try {
            if (topics.find(TopicName.check(name)).isPresent()) {
                throw exists(name);
            }
            TopicDefinition definition = definitionOf(wanted);
            Topics.Change creation = stored -> {
                if (stored != null) {
                    throw exists(name);
                }
                return definition;
            };
            if (validateOnly) {
                backend.creator().checkRoom(name);
                backend.lake().topics().plan(name, creation);
            } else {
                backend.creator().define(name, creation);
                topics.find(name).map(metadata::idOf).ifPresent(result::setTopicId);
            }
            result.setNumPartitions(definition.partitions()).setReplicationFactor((short) 1);
            TopicConfigs.ofTopic(definition, backend.limits())
                    .forEach(entry -> result.configs()
                            .add(new CreateTopicsResponseData.CreatableTopicConfigs()
                                    .setName(entry.name())
                                    .setValue(entry.value())
                                    .setConfigSource(entry.source())));
        } catch (IllegalArgumentException e) {
            throw new InvalidTopicException(FailureText.of(e));
        } catch (IOException e) {
            throw new TimeoutException("cannot read the lake: " + FailureText.of(e));
        } catch (RefusedException e) {
            throw switch (e.reason()) {
                case INVALID -> new InvalidTopicException(e.getMessage());
                case NOT_FOUND, TOO_LARGE -> new PolicyViolationException(e.getMessage());
                default -> new TimeoutException(e.getMessage());
            };
        }
    }

    private static ApiException exists(String name) {
        return new TopicExistsException("topic " + name + " already exists");
    }

    /** Any number of replicas will do, since the store keeps the copies. */
    private static TopicDefinition definitionOf(CreatableTopic wanted) {
        int partitions = !wanted.assignments().isEmpty()
                ? wanted.assignments().size()
                : wanted.numPartitions() == -1 ? TopicDefinition.DEFAULT_PARTITIONS : wanted.numPartitions();
        if (partitions < 1 || partitions > TopicDefinition.MAX_PARTITIONS) {
            throw new InvalidPartitionsException("a topic has 1 to " + TopicDefinition.MAX_PARTITIONS + " partitions");
        }
        if (wanted.replicationFactor() < 1 && wanted.replicationFactor() != -1) {
            throw new InvalidReplicationFactorException("the replication factor must be at least 1, or -1");
        }
        Map<String, String> config = new TreeMap<>();
        for (CreateTopicsRequestData.CreatableTopicConfig entry : wanted.configs()) {
            if (entry.value() == null || entry.name().length() + entry.value().length() > MAX_CONFIG_CHARS) {
                throw new InvalidConfigurationException(
                        "each setting needs a value, and has at most " + MAX_CONFIG_CHARS + " characters");
            }
            config.put(entry.name(), entry.value());
        }
        return TopicConfigs.define(wanted.name(), partitions, config);
    }

    /** One after another, as an owner takes only so many at once. */
    CompletableFuture<DeleteTopicsResponseData> delete(DeleteTopicsRequestData request, Context caller) {
        UpkeepServiceGrpc.UpkeepServiceStub owners = UpkeepServiceGrpc.newStub(backend.asCaller());
        CompletableFuture<DeleteTopicsResponseData> done = completedFuture(new DeleteTopicsResponseData());
        for (String name : new LinkedHashSet<>(request.topicNames())) {
            DropRequest drop =
                    DropRequest.newBuilder().setTopic(name).setRemove(true).build();
            done = done.thenCompose(response -> RelayCall.<DropRequest, DropResponse>start(caller, owners::drop, drop)
                    .last
                    .handle((dropped, failure) -> {
                        DeleteTopicsResponseData.DeletableTopicResult result =
                                new DeleteTopicsResponseData.DeletableTopicResult().setName(name);
                        if (failure != null) {
                            boolean refused =
                                    Status.fromThrowable(failure).getCode() == Status.Code.FAILED_PRECONDITION;
                            result.setErrorCode(RelayCall.error(
                                                    failure,
                                                    refused ? Errors.POLICY_VIOLATION : Errors.REQUEST_TIMED_OUT)
                                            .code())
                                    .setErrorMessage(RelayCall.cause(failure));
                        }
                        response.responses().add(result);
                        return response;
                    }));
        }
        return done;
    }

    DescribeConfigsResponseData describe(DescribeConfigsRequestData request, Authenticator.Caller caller)
            throws IOException {
        DescribeConfigsResponseData response = new DescribeConfigsResponseData();
        for (DescribeConfigsResource resource : request.resources()) {
            DescribeConfigsResult result = new DescribeConfigsResult()
                    .setResourceType(resource.resourceType())
                    .setResourceName(resource.resourceName())
                    .setErrorMessage(null);
            List<String> wanted = resource.configurationKeys();
            try {
                entries(resource, caller).stream()
                        .filter(entry -> wanted == null || wanted.isEmpty() || wanted.contains(entry.name()))
                        .forEach(entry -> result.configs()
                                .add(new DescribeConfigsResponseData.DescribeConfigsResourceResult()
                                        .setName(entry.name())
                                        .setValue(entry.value())
                                        .setConfigSource(entry.source())
                                        .setDocumentation(null)));
            } catch (ApiException e) {
                result.setErrorCode(Errors.forException(e).code()).setErrorMessage(e.getMessage());
            }
            response.results().add(result);
        }
        return response;
    }

    private List<TopicConfigs.Entry> entries(DescribeConfigsResource resource, Authenticator.Caller caller)
            throws IOException {
        String name = resource.resourceName();
        if (resource.resourceType() == ConfigResource.Type.BROKER.id()) {
            return TopicConfigs.ofBroker(backend.creator().createsTopics(), backend.limits());
        }
        if (resource.resourceType() != ConfigResource.Type.TOPIC.id()) {
            throw new InvalidRequestException("Weir has settings only for topics and its broker");
        }
        if (!caller.covers(name)) {
            throw new TopicAuthorizationException("the token has no right on the topic");
        }
        return TopicConfigs.ofTopic(
                topics.find(name)
                        .orElseThrow(() -> new UnknownTopicOrPartitionException("there is no such topic"))
                        .definition(),
                backend.limits());
    }
}

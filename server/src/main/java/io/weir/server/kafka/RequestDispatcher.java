package io.weir.server.kafka;

import com.google.protobuf.UnsafeByteOperations;
import io.grpc.Context;
import io.weir.api.relay.CoordinateRequest;
import io.weir.api.relay.CoordinateResponse;
import io.weir.api.relay.CoordinatorServiceGrpc;
import io.weir.api.relay.FindOffsetsRequest;
import io.weir.api.relay.FindOffsetsResponse;
import io.weir.api.relay.RecordServiceGrpc;
import io.weir.lake.store.Futures;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicCache;
import io.weir.server.auth.Authenticator;
import io.weir.server.kafka.protocol.KafkaRequest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.IllegalSaslStateException;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;

/** Starts each request where it belongs. It never blocks. */
final class RequestDispatcher {
    private static final int LAKE_THREADS = 32;
    private static final int CALL_SECONDS = 25;

    private final KafkaBackend backend;
    private final Executor threads = Scheduler.threads("weir-kafka-lookup", LAKE_THREADS);
    private final RecordServiceGrpc.RecordServiceStub owners;
    private final CoordinatorServiceGrpc.CoordinatorServiceStub coordinator;
    private final ProduceApi producers;
    private final MetadataApi metadata;
    private final TopicAdminApi admin;

    RequestDispatcher(KafkaBackend backend) {
        TopicCache topics = new TopicCache(backend.lake().topics());
        this.backend = backend;
        // Answers only hand work to a connection's thread, so they need none of their own.
        this.owners = RecordServiceGrpc.newStub(backend.asCaller()).withExecutor(Runnable::run);
        this.coordinator = CoordinatorServiceGrpc.newStub(backend.asCaller()).withExecutor(Runnable::run);
        this.producers = new ProduceApi(owners);
        this.metadata = new MetadataApi(backend.lake(), topics, backend.creator(), threads);
        this.admin = new TopicAdminApi(backend, topics, metadata);
    }

    /** Whether it may start while earlier requests wait for the lake. Others see all that came before them. */
    static boolean isPipelined(ApiKeys api) {
        return api == ApiKeys.PRODUCE || api == ApiKeys.OFFSET_COMMIT || api == ApiKeys.HEARTBEAT;
    }

    /** @param loop the connection's thread */
    Reply dispatch(KafkaRequest request, KafkaSession session, Executor loop) {
        return switch (request.api()) {
            case API_VERSIONS -> Reply.of(session.greet(request));
            case SASL_HANDSHAKE -> Reply.of(session.handshake(request));
            case SASL_AUTHENTICATE -> Reply.of(session.authenticate(request));
            default ->
                dispatch(
                        request,
                        session,
                        session.caller()
                                .orElseThrow(() -> new IllegalSaslStateException(
                                        "it has not logged in with a token, by SASL/PLAIN")),
                        loop);
        };
    }

    private Reply dispatch(KafkaRequest request, KafkaSession session, Authenticator.Caller caller, Executor loop) {
        return switch (request.api()) {
            case PRODUCE -> producers.produce(request, session, caller);
            case INIT_PRODUCER_ID -> Reply.of(producers.initProducerId(request, caller));
            case FETCH ->
                Fetch.start(
                        request,
                        owners,
                        session.waitingContext(caller),
                        backend.lake().memory().fetches(),
                        loop);
            case LIST_OFFSETS ->
                Reply.later(listOffsets(request.data(ListOffsetsRequestData.class), session.waitingContext(caller)));
            case METADATA -> Reply.later(metadata.metadata(request, session, caller));
            case FIND_COORDINATOR -> Reply.of(MetadataApi.findCoordinator(request, session));
            case CREATE_TOPICS ->
                Reply.later(
                        Futures.call(threads, () -> admin.create(request.data(CreateTopicsRequestData.class), caller)));
            case DELETE_TOPICS ->
                Reply.later(admin.delete(request.data(DeleteTopicsRequestData.class), session.context(caller)));
            case DESCRIBE_CONFIGS ->
                Reply.later(Futures.call(
                        threads, () -> admin.describe(request.data(DescribeConfigsRequestData.class), caller)));
            default -> coordinate(request, session, caller);
        };
    }

    private CompletableFuture<ListOffsetsResponseData> listOffsets(ListOffsetsRequestData request, Context caller) {
        return Futures.all(request.topics().stream()
                        .map(topic -> listOffsets(topic, caller))
                        .toList())
                .thenApply(topics -> new ListOffsetsResponseData().setTopics(topics));
    }

    private CompletableFuture<ListOffsetsResponseData.ListOffsetsTopicResponse> listOffsets(
            ListOffsetsRequestData.ListOffsetsTopic topic, Context caller) {
        FindOffsetsRequest.Builder search = FindOffsetsRequest.newBuilder().setTopic(topic.name());
        topic.partitions().forEach(part -> search.putTimestamps(part.partitionIndex(), part.timestamp()));
        return RelayCall.<FindOffsetsRequest, FindOffsetsResponse>start(
                        caller, owners.withDeadlineAfter(CALL_SECONDS, TimeUnit.SECONDS)::findOffsets, search.build())
                .last
                .handle((response, failure) -> {
                    ListOffsetsResponseData.ListOffsetsTopicResponse answer =
                            new ListOffsetsResponseData.ListOffsetsTopicResponse().setName(topic.name());
                    for (ListOffsetsRequestData.ListOffsetsPartition wanted : topic.partitions()) {
                        FindOffsetsResponse.Found found =
                                failure == null ? response.getPartitionsMap().get(wanted.partitionIndex()) : null;
                        ListOffsetsResponseData.ListOffsetsPartitionResponse part =
                                new ListOffsetsResponseData.ListOffsetsPartitionResponse()
                                        .setPartitionIndex(wanted.partitionIndex());
                        answer.partitions()
                                .add(
                                        found != null
                                                ? part.setOffset(found.getOffset())
                                                        .setTimestamp(found.getTimestamp())
                                                : part.setErrorCode((failure == null
                                                                ? Errors.UNKNOWN_TOPIC_OR_PARTITION
                                                                : RelayCall.error(
                                                                        failure, Errors.NOT_LEADER_OR_FOLLOWER))
                                                        .code()));
                    }
                    return answer;
                });
    }

    private Reply coordinate(KafkaRequest request, KafkaSession session, Authenticator.Caller caller) {
        // These two wait for the group's other members, for as long as those have asked.
        boolean waits = request.api() == ApiKeys.JOIN_GROUP || request.api() == ApiKeys.SYNC_GROUP;
        RelayCall<CoordinateResponse> call = RelayCall.start(
                waits ? session.waitingContext(caller) : session.context(caller),
                (waits ? coordinator : coordinator.withDeadlineAfter(CALL_SECONDS, TimeUnit.SECONDS))::coordinate,
                CoordinateRequest.newBuilder()
                        .setRequest(UnsafeByteOperations.unsafeWrap(request.bytes()))
                        .setClientHost(session.clientHost)
                        .build());
        CompletableFuture<ApiMessage> response = call.last.handle((relayed, failure) -> {
            if (failure != null) {
                return request.failing(Errors.COORDINATOR_NOT_AVAILABLE);
            }
            ApiMessage answer = request.api().messageType.newResponse();
            answer.read(new ByteBufferAccessor(relayed.getResponse().asReadOnlyByteBuffer()), request.version());
            return answer;
        });
        return new Reply(call.taken, response, () -> {});
    }
}

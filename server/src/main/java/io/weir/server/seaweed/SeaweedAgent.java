package io.weir.server.seaweed;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.MethodDescriptor;
import io.grpc.StatusException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.seaweed.Agent.ClosePublishSessionRequest;
import io.weir.api.seaweed.Agent.ClosePublishSessionResponse;
import io.weir.api.seaweed.Agent.PublishRecordRequest;
import io.weir.api.seaweed.Agent.PublishRecordResponse;
import io.weir.api.seaweed.Agent.StartPublishSessionRequest;
import io.weir.api.seaweed.Agent.StartPublishSessionResponse;
import io.weir.api.seaweed.Agent.SubscribeRecordRequest;
import io.weir.api.seaweed.Agent.SubscribeRecordResponse;
import io.weir.api.seaweed.Schema;
import io.weir.api.seaweed.SeaweedMessagingAgentGrpc;
import io.weir.lake.Lake;
import io.weir.lake.error.FailureText;
import io.weir.lake.layout.TopicName;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.topic.TopicDefinition;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.Right;
import io.weir.server.routing.TopicCreator;
import io.weir.views.Tables;
import io.weir.views.type.Field;
import java.security.SecureRandom;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;

/** Serves SeaweedMQ's clients at any front door. Its calls block, so its server needs an executor that allows that. */
public final class SeaweedAgent extends SeaweedMessagingAgentGrpc.SeaweedMessagingAgentImplBase {
    private static final int MAX_SESSIONS = 100_000;
    private static final int MAX_PUBLISH_STREAMS = 500;

    private final Lake lake;
    private final TopicCreator topics;
    private final Channel weir;
    private final SecureRandom ids = new SecureRandom();
    private final Semaphore publishStreams = new Semaphore(MAX_PUBLISH_STREAMS);

    /** From id to topic. The stock client never closes one, so the least recently used make room. */
    private final Map<Long, String> sessions = Collections.synchronizedMap(new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Long, String> eldest) {
            return size() > MAX_SESSIONS;
        }
    });

    /** Calls on {@code weir} are made in the context of the client's call that they serve. */
    public SeaweedAgent(Lake lake, TopicCreator topics, Channel weir) {
        this.lake = lake;
        this.topics = topics;
        this.weir = weir;
    }

    /** Throws {@link IllegalArgumentException} with a message for the user. */
    static String nameOf(Schema.Topic topic) {
        if (topic.getName().isEmpty()) {
            throw new IllegalArgumentException("the request names no topic");
        }
        return TopicName.check(
                topic.getNamespace().isEmpty() ? topic.getName() : topic.getNamespace() + "." + topic.getName());
    }

    @Override
    public void startPublishSession(
            StartPublishSessionRequest request, StreamObserver<StartPublishSessionResponse> responses) {
        StartPublishSessionResponse.Builder response = StartPublishSessionResponse.newBuilder();
        try {
            String topic = nameOf(request.getTopic());
            AdmissionInterceptor.caller().require(Right.PUBLISH, topic);
            topics.define(
                    topic,
                    stored -> withSchema(
                            stored == null ? newTopic(topic, request.getPartitionCount()) : stored,
                            request.getRecordType()));
            response.setSessionId((ids.nextLong() >>> 1) | 1);
            sessions.put(response.getSessionId(), topic);
        } catch (IllegalArgumentException | RefusedException e) {
            response.setError(FailureText.of(e));
        } catch (StatusException e) {
            responses.onError(e);
            return;
        }
        responses.onNext(response.build());
        responses.onCompleted();
    }

    private static TopicDefinition newTopic(String topic, int partitions) {
        if (partitions < 0 || partitions > TopicDefinition.MAX_PARTITIONS) {
            throw new IllegalArgumentException(
                    "partition_count is " + partitions + ", and must be from 1 to " + TopicDefinition.MAX_PARTITIONS);
        }
        return TopicDefinition.defaults(topic)
                .withPartitions(partitions == 0 ? TopicDefinition.DEFAULT_PARTITIONS : partitions);
    }

    private static TopicDefinition withSchema(TopicDefinition topic, Schema.RecordType type) {
        if (!topic.payloadFormat().isText()) {
            throw new IllegalArgumentException("topic " + topic.name() + " has format "
                    + topic.payloadFormat().label() + ", so it takes no records");
        }
        List<Field> fields = RecordTypes.fields(type, RecordTypes.schemaOf(topic));
        return fields.isEmpty()
                ? topic
                : topic.withTables(Tables.of(topic).withClientSchema(fields).toJson());
    }

    @Override
    public void closePublishSession(
            ClosePublishSessionRequest request, StreamObserver<ClosePublishSessionResponse> responses) {
        sessions.remove(request.getSessionId());
        responses.onNext(ClosePublishSessionResponse.getDefaultInstance());
        responses.onCompleted();
    }

    @Override
    public StreamObserver<PublishRecordRequest> publishRecord(StreamObserver<PublishRecordResponse> responses) {
        return new RecordPublication(
                        (ServerCallStreamObserver<PublishRecordResponse>) responses,
                        sessions::get,
                        lake.topics(),
                        forCaller(),
                        publishStreams)
                .start();
    }

    @Override
    public StreamObserver<SubscribeRecordRequest> subscribeRecord(StreamObserver<SubscribeRecordResponse> responses) {
        return new RecordSubscription(
                        (ServerCallStreamObserver<SubscribeRecordResponse>) responses, lake.topics(), forCaller())
                .start();
    }

    /** Keeps the caller's identity on any thread, but not its end: what it sent is still stored after it has gone. */
    private Channel forCaller() {
        Context caller = Context.current().fork();
        return new Channel() {
            @Override
            public <Q, A> ClientCall<Q, A> newCall(MethodDescriptor<Q, A> method, CallOptions options) {
                Context previous = caller.attach();
                try {
                    return weir.newCall(method, options);
                } finally {
                    caller.detach(previous);
                }
            }

            @Override
            public String authority() {
                return weir.authority();
            }
        };
    }
}

package io.weir.sinks.delivery;

import io.grpc.Context;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.v1.Edge;
import io.weir.api.v1.GroupPolicy;
import io.weir.api.v1.OpenSubscribe;
import io.weir.api.v1.ResetGroupRequest;
import io.weir.api.v1.ResetGroupResponse;
import io.weir.api.v1.Start;
import io.weir.api.v1.SubscribeRequest;
import io.weir.api.v1.SubscribeResponse;
import io.weir.api.v1.SubscriberServiceGrpc;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.GroupState.Policy;
import io.weir.lake.layout.TopicName;
import io.weir.lake.store.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks subscribers' requests, and passes them to their groups. */
final class SubscriberService extends SubscriberServiceGrpc.SubscriberServiceImplBase {
    private static final int DEFAULT_WINDOW = 1000;
    private static final int MAX_WINDOW = 65_536;

    private final Function<String, CompletableFuture<TopicDelivery>> topics;
    private final KafkaGroups kafka;

    SubscriberService(Function<String, CompletableFuture<TopicDelivery>> topics, KafkaGroups kafka) {
        this.topics = topics;
        this.kafka = kafka;
    }

    @Override
    public StreamObserver<SubscribeRequest> subscribe(StreamObserver<SubscribeResponse> responses) {
        ServerCallStreamObserver<SubscribeResponse> stream = (ServerCallStreamObserver<SubscribeResponse>) responses;
        Call call = new Call(new DeliverySender(stream));
        // One request at a time, and the next only once the group has dealt with it.
        stream.disableAutoRequest();
        stream.setOnReadyHandler(() -> call.whenJoined((group, member) -> group.wake()));
        stream.setOnCancelHandler(() -> call.whenJoined(ConsumerGroup::drop));
        stream.request(1);
        return call;
    }

    @Override
    public void resetGroup(ResetGroupRequest request, StreamObserver<ResetGroupResponse> response) {
        Context caller = Context.current();
        CompletableFuture<List<Long>> reset = CompletableFuture.completedFuture(request)
                .thenCompose(given -> {
                    GroupState.checkName(given.getGroup());
                    if (check(given.getStart()).getKindCase() == Start.KindCase.KIND_NOT_SET) {
                        throw new IllegalArgumentException("a reset needs a start");
                    }
                    return topics.apply(TopicName.check(given.getTopic()));
                })
                .thenCompose(topic -> topic.withGroup(request.getGroup(), group -> group.reset(request.getStart()))
                        .exceptionallyCompose(failure ->
                                FutureChains.status(failure).getCode() == Status.Code.NOT_FOUND
                                        ? Futures.call(
                                                caller.fixedContextExecutor(topic.reads()),
                                                () -> kafka.move(
                                                                request.getTopic(),
                                                                request.getGroup(),
                                                                () -> StartResolver.resolve(request.getStart(), topic))
                                                        .orElseThrow(() -> FutureChains.status(failure)
                                                                .asRuntimeException()))
                                        : CompletableFuture.failedFuture(failure)));
        FutureChains.always(reset, failure -> {
            if (failure == null) {
                response.onNext(ResetGroupResponse.newBuilder()
                        .addAllPositions(reset.join())
                        .build());
                response.onCompleted();
            } else {
                response.onError(FutureChains.status(failure).asRuntimeException());
            }
        });
    }

    private CompletableFuture<ConsumerGroup> join(SubscribeRequest first, GroupMember member) {
        if (!first.hasOpen()) {
            throw new IllegalArgumentException("the first request must be open");
        }
        OpenSubscribe open = first.getOpen();
        if (open.getWindow() < 0) {
            throw new IllegalArgumentException("the window is " + open.getWindow() + ", and cannot be negative");
        }
        if (!open.getGroup().isEmpty()) {
            GroupState.checkName(open.getGroup());
        }
        Start start = check(open.getStart());
        Policy policy = open.hasPolicy() ? policy(open) : null;
        return topics.apply(TopicName.check(open.getTopic()))
                .thenCompose(TopicDelivery::withGeneration)
                .thenCompose(topic -> {
                    if (open.hasGeneration() && open.getGeneration() != topic.generation()) {
                        throw topic.refusal(Status.NOT_FOUND, "has been removed, and another has its name now");
                    }
                    return topic.withGroup(open.getGroup(), group -> group.join(member, start, policy));
                });
    }

    private static Start check(Start start) {
        if (start.getEdge() == Edge.UNRECOGNIZED) {
            throw new IllegalArgumentException("this server knows no edge " + start.getEdgeValue());
        }
        return start;
    }

    private static Policy policy(OpenSubscribe open) {
        GroupPolicy policy = open.getPolicy();
        String target = policy.getDeadLetterTopic();
        if (open.getGroup().isEmpty()) {
            throw new IllegalArgumentException("ack_timeout and max_deliveries need a group");
        }
        if (policy.getAckTimeoutMillis() < 0 || policy.getMaxDeliveries() < 0) {
            throw new IllegalArgumentException("ack_timeout and max_deliveries cannot be negative");
        }
        if ((policy.getMaxDeliveries() == 0) != target.isEmpty()) {
            throw new IllegalArgumentException(
                    "max_deliveries and a dead-letter topic go together: give both or neither");
        }
        if (target.equals(open.getTopic())) {
            throw new IllegalArgumentException("a topic cannot take its own dead letters");
        }
        return new Policy(
                policy.getAckTimeoutMillis(),
                policy.getMaxDeliveries(),
                target.isEmpty() ? null : TopicName.check(target));
    }

    /** One stream. gRPC calls it from one thread at a time. */
    private final class Call implements StreamObserver<SubscribeRequest> {
        private final DeliverySender sender;
        private @Nullable Joining joining;

        Call(DeliverySender sender) {
            this.sender = sender;
        }

        @Override
        public void onNext(SubscribeRequest request) {
            if (joining != null) {
                whenJoined((group, member) -> group.answer(member, request));
                return;
            }
            OpenSubscribe open = request.getOpen();
            int window = open.getWindow() == 0 ? DEFAULT_WINDOW : Math.min(open.getWindow(), MAX_WINDOW);
            GroupMember member = new GroupMember(
                    sender, window, open.getSequential() || open.getGroup().isEmpty(), open.getByPartition());
            joining = new Joining(
                    member, CompletableFuture.completedFuture(request).thenCompose(first -> join(first, member)));
            FutureChains.always(joining.group(), failure -> {
                if (failure != null) {
                    sender.close(FutureChains.status(failure));
                }
            });
        }

        @Override
        public void onCompleted() {
            if (joining == null) {
                sender.close(
                        FutureChains.status(new IllegalArgumentException("the stream ended before its first request")));
            }
            whenJoined(ConsumerGroup::leave);
        }

        @Override
        public void onError(Throwable failure) {
            // The cancel handler has been called.
        }

        /** Calls reach the group in the order in which they were made, also while the join is under way. */
        void whenJoined(BiConsumer<ConsumerGroup, GroupMember> action) {
            if (joining != null) {
                GroupMember member = joining.member();
                joining = new Joining(member, joining.group().thenApply(group -> {
                    action.accept(group, member);
                    return group;
                }));
            }
        }
    }

    private record Joining(GroupMember member, CompletableFuture<ConsumerGroup> group) {}
}

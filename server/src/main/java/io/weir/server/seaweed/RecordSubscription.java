package io.weir.server.seaweed;

import static java.util.Objects.requireNonNull;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.From;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.api.seaweed.Agent.SubscribeRecordRequest;
import io.weir.api.seaweed.Agent.SubscribeRecordRequest.InitSubscribeRecordRequest;
import io.weir.api.seaweed.Agent.SubscribeRecordResponse;
import io.weir.api.v1.Delivery;
import io.weir.api.v1.Lost;
import io.weir.api.v1.OpenSubscribe;
import io.weir.api.v1.SubscribeAck;
import io.weir.api.v1.SubscribeOpened;
import io.weir.api.v1.SubscribeRequest;
import io.weir.api.v1.SubscribeResponse;
import io.weir.api.v1.SubscriberServiceGrpc;
import io.weir.lake.error.FailureText;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One SubscribeRecord stream. It holds one batch, passes it on as the client reads, and rides out a topic's restart. */
final class RecordSubscription implements StreamObserver<SubscribeRecordRequest> {
    private static final Scheduler RETRIES = Scheduler.threads("weir-seaweed");
    private static final int WINDOW = 4000;

    private final ServerCallStreamObserver<SubscribeRecordResponse> stream;
    private final Topics topics;
    private final Channel weir;
    private @Nullable Feed feed;
    private boolean ended;

    RecordSubscription(ServerCallStreamObserver<SubscribeRecordResponse> stream, Topics topics, Channel weir) {
        this.stream = stream;
        this.topics = topics;
        this.weir = weir;
    }

    RecordSubscription start() {
        stream.setOnReadyHandler(this::passOn);
        // All that was sent is acknowledged, so a client that has gone leaves as one that half-closes does.
        stream.setOnCancelHandler(this::onCompleted);
        return this;
    }

    @Override
    public synchronized void onNext(SubscribeRecordRequest request) {
        if (feed != null || ended) {
            return;
        }
        try {
            if (!request.hasInit()) {
                throw new IllegalArgumentException("the first request must have init");
            }
            InitSubscribeRecordRequest init = request.getInit();
            String topic = SeaweedAgent.nameOf(init.getTopic());
            int partitions =
                    topics.latest(topic).map(TopicDefinition::partitions).orElse(TopicDefinition.DEFAULT_PARTITIONS);
            OpenSubscribe.Builder open = OpenSubscribe.newBuilder()
                    .setTopic(topic)
                    .setGroup(init.getConsumerGroup())
                    .setStart(OffsetTypes.start(init, partitions))
                    .setWindow(WINDOW)
                    .setSequential(true)
                    .setByPartition(true);
            if (!open.getGroup().isEmpty() && !OffsetTypes.resumes(init)) {
                reset(open);
            }
            feed = new Feed(open);
            feed.connect();
        } catch (IllegalArgumentException e) {
            end(Status.INVALID_ARGUMENT.withDescription(e.getMessage()));
        } catch (WeirException e) {
            end(e.code().toStatus().withDescription(e.getMessage()));
        } catch (IOException e) {
            end(Status.UNAVAILABLE.withDescription(FailureText.of(e)));
        }
    }

    private void reset(OpenSubscribe.Builder open) throws WeirException {
        try (WeirClient client = WeirClient.over(weir, "the owner of topic " + open.getTopic())) {
            client.resetGroup(open.getTopic(), open.getGroup(), open.getStart());
        } catch (WeirException e) {
            // A new group starts there anyway.
            if (e.code() != Status.Code.NOT_FOUND) {
                throw e;
            }
        }
    }

    private synchronized void passOn() {
        if (feed != null) {
            feed.passOn();
        }
    }

    @Override
    public synchronized void onCompleted() {
        if (feed == null || !feed.leave()) {
            end(Status.OK);
        }
    }

    @Override
    public void onError(Throwable failure) {
        // The cancel handler has been called.
    }

    private void end(Status status) {
        if (!ended) {
            ended = true;
            RecordAcks.close(stream, status);
            if (feed != null) {
                feed.leave();
            }
        }
    }

    /** The weir.v1 side. The subscription's lock guards it. */
    private final class Feed extends ClientCall.Listener<SubscribeResponse> {
        private final OpenSubscribe.Builder open;
        private final TopicRecords records;
        private final Deque<Delivery> unsent = new ArrayDeque<>();

        /** Where a subscriber with no group goes on after a restart. */
        private final Map<Integer, Long> nextOffsets = new HashMap<>();

        private @Nullable ClientCall<SubscribeRequest, SubscribeResponse> call;
        private boolean leaving;
        private int failures;

        Feed(OpenSubscribe.Builder open) {
            this.open = open;
            this.records = new TopicRecords(topics, open.getTopic());
        }

        void connect() {
            synchronized (RecordSubscription.this) {
                if (leaving) {
                    return;
                }
                if (open.getGroup().isEmpty() && !nextOffsets.isEmpty()) {
                    open.setStart(From.offsets(nextOffsets));
                }
                ClientCall<SubscribeRequest, SubscribeResponse> next =
                        weir.newCall(SubscriberServiceGrpc.getSubscribeMethod(), CallOptions.DEFAULT);
                call = next;
                next.start(this, new Metadata());
                next.sendMessage(SubscribeRequest.newBuilder().setOpen(open).build());
                next.request(1);
            }
        }

        @Override
        public void onMessage(SubscribeResponse response) {
            synchronized (RecordSubscription.this) {
                if (leaving) {
                    return;
                }
                if (response.hasOpened()) {
                    opened(response.getOpened());
                } else if (response.hasLost()) {
                    Lost lost = response.getLost();
                    nextOffsets.put(lost.getPartition(), lost.getLastOffset() + 1);
                    stream.onNext(TopicRecords.problem(
                                    "retention removed offsets " + lost.getFirstOffset() + " to " + lost.getLastOffset()
                                            + " of partition " + lost.getPartition() + " before they were delivered")
                            .build());
                }
                unsent.addAll(response.getBatch().getDeliveriesList());
                if (unsent.isEmpty()) {
                    requireNonNull(call).request(1);
                }
                passOn();
            }
        }

        private void opened(SubscribeOpened terms) {
            failures = 0;
            for (int partition = 0; partition < terms.getPositionsCount(); partition++) {
                nextOffsets.put(partition, terms.getPositions(partition));
            }
            if (!terms.getJson()) {
                end(Status.FAILED_PRECONDITION.withDescription(
                        "topic " + open.getTopic() + " has format bytes, so it has no records"));
            }
        }

        void passOn() {
            SubscribeAck.Builder sent = SubscribeAck.newBuilder();
            IOException failure = null;
            try {
                while (!unsent.isEmpty() && stream.isReady()) {
                    Delivery delivery = unsent.element();
                    stream.onNext(records.response(delivery));
                    sent.addIds(unsent.remove().getId());
                    nextOffsets.put(delivery.getPartition(), delivery.getOffset() + 1);
                }
            } catch (IOException e) {
                failure = e;
            }
            if (call != null && sent.getIdsCount() > 0) {
                call.sendMessage(SubscribeRequest.newBuilder().setAck(sent).build());
                if (unsent.isEmpty()) {
                    call.request(1);
                }
            }
            if (failure != null) {
                end(Status.UNAVAILABLE.withDescription(FailureText.of(failure)));
            }
        }

        /** Returns whether the server is yet to confirm it. */
        boolean leave() {
            if (call != null && !leaving) {
                call.halfClose();
                call.request(Integer.MAX_VALUE);
            }
            leaving = true;
            unsent.clear();
            return call != null;
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            synchronized (RecordSubscription.this) {
                call = null;
                unsent.clear();
                if (leaving || status.getCode() != Status.Code.UNAVAILABLE) {
                    end(status);
                } else {
                    RETRIES.schedule(Scheduler.backOff(++failures), this::connect);
                }
            }
        }
    }
}

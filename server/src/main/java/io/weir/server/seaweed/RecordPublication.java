package io.weir.server.seaweed;

import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.weir.api.Publisher;
import io.weir.api.Verdict;
import io.weir.api.WeirClient;
import io.weir.api.WeirException;
import io.weir.api.seaweed.Agent.PublishRecordRequest;
import io.weir.api.seaweed.Agent.PublishRecordResponse;
import io.weir.api.v1.Message;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One PublishRecord stream. Its client cannot resend, so a {@link Publisher} does that for it, and by blocking while
 * its buffer is full holds the client back.
 */
final class RecordPublication implements StreamObserver<PublishRecordRequest> {
    private static final int BUFFER_BYTES = 2 << 20;
    private static final int MAX_REQUESTS_AHEAD = 128;

    private final ServerCallStreamObserver<PublishRecordResponse> stream;
    private final LongFunction<@Nullable String> sessions;
    private final Topics topics;
    private final Channel weir;
    private final Semaphore streams;
    private @Nullable Open open;
    private boolean ended;
    private long records;
    private int requested;
    private int largestRequest = 1;

    RecordPublication(
            ServerCallStreamObserver<PublishRecordResponse> stream,
            LongFunction<@Nullable String> sessions,
            Topics topics,
            Channel weir,
            Semaphore streams) {
        this.stream = stream;
        this.sessions = sessions;
        this.topics = topics;
        this.weir = weir;
        this.streams = streams;
    }

    RecordPublication start() {
        stream.disableAutoRequest();
        stream.setOnCancelHandler(() -> end(Status.CANCELLED));
        stream.setOnReadyHandler(() -> {
            if (open != null) {
                open.acks().send();
            }
        });
        requested = 1;
        stream.request(1);
        return this;
    }

    @Override
    public void onNext(PublishRecordRequest request) {
        if (ended) {
            return;
        }
        try {
            if (open == null) {
                open = open(request.getSessionId());
            }
            if (request.hasValue() || !request.getKey().isEmpty()) {
                requestMore(request.getSerializedSize());
                publish(request, open);
            } else {
                requested--;
                topUp(1);
            }
        } catch (StatusException e) {
            end(e.getStatus());
        } catch (IOException e) {
            end(status(e));
        }
    }

    /** Asking for one record at a time costs a thread switch each, so ask for a buffer's worth of the largest so far. */
    private void requestMore(int size) {
        requested--;
        largestRequest = Math.max(largestRequest, size);
        topUp(Math.max(1, Math.min(MAX_REQUESTS_AHEAD, BUFFER_BYTES / largestRequest)));
    }

    private void topUp(int ahead) {
        if (requested <= ahead / 2) {
            stream.request(ahead - requested);
            requested = ahead;
        }
    }

    private Open open(long session) throws IOException, StatusException {
        String topic = sessions.apply(session);
        if (topic == null) {
            throw Status.NOT_FOUND
                    .withDescription("this front door has no publish session " + session + "; start a new one")
                    .asException();
        }
        TopicDefinition definition =
                topics.latest(topic).orElseThrow(() -> new IOException("there is no topic " + topic));
        RecordEncoder encoder = new RecordEncoder(RecordTypes.schemaOf(definition));
        if (!streams.tryAcquire()) {
            throw Status.RESOURCE_EXHAUSTED
                    .withDescription("this front door has as many SeaweedMQ publishers as it takes")
                    .asException();
        }
        try {
            Publisher publisher = WeirClient.over(weir, "the owner of topic " + topic)
                    .publisher(topic)
                    .connectTimeout(Duration.ofMinutes(1))
                    .bufferBytes(BUFFER_BYTES)
                    .open();
            return new Open(topic, encoder, publisher, new RecordAcks(topic, stream));
        } catch (WeirException | RuntimeException e) {
            streams.release();
            throw e;
        }
    }

    private void publish(PublishRecordRequest request, Open to) throws WeirException {
        long number = ++records;
        Message message;
        try {
            message = to.encoder().encode(request.getKey(), request.getValue());
        } catch (IllegalArgumentException e) {
            to.acks().decided(number, new Verdict.Rejected("", FailureText.of(e)));
            return;
        }
        to.acks().sending(number);
        to.publisher().publish(message, number, to.acks());
    }

    @Override
    public void onCompleted() {
        end(Status.OK);
    }

    @Override
    public void onError(Throwable failure) {
        end(Status.CANCELLED);
    }

    /** Waits until all that was received is durable, even if the client has gone. */
    private void end(Status wanted) {
        if (ended) {
            return;
        }
        ended = true;
        if (open == null) {
            RecordAcks.close(stream, wanted);
            return;
        }
        Status status = wanted;
        try {
            open.publisher().close();
        } catch (WeirException e) {
            status = status(e);
            OperatorLog.warn("the last records of a SeaweedMQ publisher to topic " + open.topic()
                    + " may not be stored: " + e.getMessage());
        } finally {
            streams.release();
        }
        open.acks().close(status);
    }

    private static Status status(IOException failure) {
        Status status =
                failure instanceof WeirException refusal ? refusal.code().toStatus() : Status.UNAVAILABLE;
        return status.withDescription(FailureText.of(failure));
    }

    private record Open(String topic, RecordEncoder encoder, Publisher publisher, RecordAcks acks) {}
}

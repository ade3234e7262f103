package io.weir.sinks.delivery;

import com.google.protobuf.UnsafeByteOperations;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.weir.api.v1.Delivery;
import io.weir.api.v1.DeliveryBatch;
import io.weir.api.v1.Lost;
import io.weir.api.v1.Recalled;
import io.weir.api.v1.SubscribeOpened;
import io.weir.api.v1.SubscribeResponse;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Frames;
import io.weir.lake.metrics.DurationRecorder;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** The sending half of a stream. It gathers deliveries into batches, and knows when the subscriber is not reading. */
final class DeliverySender {
    private static final int BATCH_BYTES = 1 << 20;

    private final ServerCallStreamObserver<SubscribeResponse> stream;
    private final DeliveryBatch.Builder batch = DeliveryBatch.newBuilder();
    private final Recalled.Builder recalled = Recalled.newBuilder();
    private int batchBytes;
    private boolean ready;
    private @Nullable DurationRecorder latency;
    private long firstIngestedMicros;

    DeliverySender(ServerCallStreamObserver<SubscribeResponse> stream) {
        this.stream = stream;
    }

    /** As of the last {@link #flush}. */
    boolean isReady() {
        return ready;
    }

    void opened(SubscribeOpened opened, DurationRecorder topicLatency) {
        latency = topicLatency;
        stream.onNext(SubscribeResponse.newBuilder().setOpened(opened).build());
    }

    void deliver(long id, PendingMessage message) {
        if (recalled.getIdsCount() > 0 || batchBytes + (long) message.size() > BATCH_BYTES) {
            flush();
        }
        Frames frame = message.frame();
        Delivery.Builder delivery = Delivery.newBuilder()
                .setId(id)
                .setPartition(message.partition)
                .setOffset(message.offset)
                .setIngestedAtMicros(frame.ingestedAtMicros())
                .setPayload(UnsafeByteOperations.unsafeWrap(frame.bytes(), frame.payloadStart(), frame.payloadLength()))
                .setAttempt(message.failures + 1)
                .setLastAttempt(message.lastAttempt);
        if (frame.keyLength() >= 0) {
            delivery.setKey(UnsafeByteOperations.unsafeWrap(frame.bytes(), frame.keyStart(), frame.keyLength()));
        }
        if (frame.headersLength() > 0) {
            delivery.putAllHeaders(frame.copyHeaders());
        }
        if (firstIngestedMicros == 0 && message.failures == 0) {
            firstIngestedMicros = frame.ingestedAtMicros();
        }
        batch.addDeliveries(delivery);
        batchBytes += message.size();
    }

    void recall(long id) {
        recalled.addIds(id);
    }

    void lost(SegmentRange range) {
        flush();
        stream.onNext(SubscribeResponse.newBuilder()
                .setLost(Lost.newBuilder()
                        .setPartition(range.partition())
                        .setFirstOffset(range.firstOffset())
                        .setLastOffset(range.lastOffset()))
                .build());
    }

    void flush() {
        if (batchBytes > 0) {
            stream.onNext(SubscribeResponse.newBuilder().setBatch(batch).build());
            batch.clear();
            batchBytes = 0;
        }
        if (firstIngestedMicros != 0 && latency != null) {
            latency.record(ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) - firstIngestedMicros);
            firstIngestedMicros = 0;
        }
        if (recalled.getIdsCount() > 0) {
            stream.onNext(SubscribeResponse.newBuilder().setRecalled(recalled).build());
            recalled.clear();
        }
        ready = stream.isReady();
    }

    /** Lets the subscriber's next request in. */
    void requestNext() {
        stream.request(1);
    }

    void close(Status status) {
        if (status.isOk()) {
            stream.onCompleted();
        } else {
            stream.onError(status.asRuntimeException());
        }
    }
}

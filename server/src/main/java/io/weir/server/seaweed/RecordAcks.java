package io.weir.server.seaweed;

import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.weir.api.Verdict;
import io.weir.api.VerdictListener;
import io.weir.api.WeirException;
import io.weir.api.seaweed.Agent.PublishRecordResponse;
import io.weir.lake.error.OperatorLog;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Sums verdicts up into cumulative responses, so that a client that never reads them costs no memory. */
final class RecordAcks implements VerdictListener {
    private final String topic;
    private final ServerCallStreamObserver<PublishRecordResponse> stream;
    private final PublishRecordResponse.Builder response = PublishRecordResponse.newBuilder();

    /** The numbers of the records that await a verdict, in order. The publisher's buffer bounds them. */
    private final Deque<Long> undecided = new ArrayDeque<>();

    private long latest;
    private long reported;
    private long rejected;
    private boolean anyStored;
    private boolean warned;
    private boolean sendScheduled;
    private boolean closed;

    RecordAcks(String topic, ServerCallStreamObserver<PublishRecordResponse> stream) {
        this.topic = topic;
        this.stream = stream;
    }

    synchronized void sending(long number) {
        undecided.add(number);
    }

    @Override
    public synchronized void decided(long number, Verdict verdict) {
        latest = Math.max(latest, number);
        if (!undecided.isEmpty() && undecided.getLast() == number) {
            undecided.removeLast();
        } else if (!undecided.isEmpty() && undecided.getLast() > number) {
            undecided.removeFirstOccurrence(number);
        }
        if (verdict instanceof Verdict.Stored stored) {
            response.setBaseOffset(anyStored ? response.getBaseOffset() : stored.offset())
                    .setLastOffset(stored.offset());
            anyStored = true;
        } else if (verdict instanceof Verdict.Rejected refusal && rejected++ == 0) {
            response.setError("record " + number + " was rejected: "
                    + (refusal.field().isEmpty() ? "" : refusal.field() + ": ") + refusal.reason());
            if (!warned) {
                warned = true;
                OperatorLog.warn("topic " + topic + ", from a SeaweedMQ publisher, which may never read this: "
                        + response.getError().replaceAll("\\p{Cntrl}", "?"));
            }
        }
        if (!sendScheduled) {
            // A batch's verdicts come together, and make one response.
            sendScheduled = true;
            CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS, Runnable::run)
                    .execute(this::send);
        }
    }

    @Override
    public synchronized void failed(long number, WeirException cause) {
        if (!closed) {
            OperatorLog.warn(
                    "records of a SeaweedMQ publisher to topic " + topic + " may not be stored: " + cause.getMessage());
        }
        close(cause.code().toStatus().withDescription(cause.getMessage()));
    }

    /** Sends what is new, if the client is reading. */
    synchronized void send() {
        sendScheduled = false;
        if (stream.isReady()) {
            sendNow();
        }
    }

    private void sendNow() {
        long settled = undecided.isEmpty() ? latest : undecided.getFirst() - 1;
        if (closed || (settled == reported && rejected == 0)) {
            return;
        }
        if (rejected > 1) {
            response.setError(response.getError() + "; so were " + (rejected - 1) + " more");
        }
        stream.onNext(response.setAckSequence(settled).build());
        response.clear();
        reported = settled;
        rejected = 0;
        anyStored = false;
    }

    synchronized void close(Status status) {
        if (!closed) {
            sendNow();
            closed = true;
            close(stream, status);
        }
    }

    static void close(ServerCallStreamObserver<?> stream, Status status) {
        if (status.isOk()) {
            stream.onCompleted();
        } else {
            stream.onError(status.asRuntimeException());
        }
    }
}

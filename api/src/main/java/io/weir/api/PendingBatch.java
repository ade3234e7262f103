package io.weir.api;

import io.grpc.Status;
import io.weir.api.v1.Message;
import io.weir.api.v1.PublishAck;
import io.weir.api.v1.PublishBatch;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.Rejection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Messages that wait for their verdicts. Once sealed it never changes, so a resend is the same batch. */
final class PendingBatch {
    private static final Verdict DUPLICATE = new Verdict.Duplicate();

    private final long firstSequence;
    private final PublishBatch.Builder messages = PublishBatch.newBuilder();
    private final List<VerdictListener> listeners = new ArrayList<>();
    private long[] tags = new long[8];
    private long bytes;
    private boolean sealed;
    private int reported;

    PendingBatch(long firstSequence) {
        this.firstSequence = firstSequence;
    }

    void add(Message message, int size, long tag, VerdictListener listener) {
        if (count() == tags.length) {
            tags = Arrays.copyOf(tags, 2 * tags.length);
        }
        tags[count()] = tag;
        listeners.add(listener);
        messages.addMessages(message);
        bytes += size;
    }

    int count() {
        return listeners.size();
    }

    long bytes() {
        return bytes;
    }

    void seal() {
        sealed = true;
    }

    boolean isSealed() {
        return sealed;
    }

    PublishRequest request() {
        return PublishRequest.newBuilder()
                .setBatch(messages.setFirstSequence(firstSequence))
                .build();
    }

    void report(PublishAck ack) throws WeirException {
        boolean placed = ack.getPartitionsCount() == count() && ack.getOffsetsCount() == count();
        if (ack.getFirstSequence() != firstSequence || !(placed || ack.getDuplicate())) {
            throw new WeirException(
                    Status.Code.INTERNAL, "the server's ack does not fit the batch at sequence " + firstSequence, null);
        }
        int rejections = 0;
        while (reported < count()) {
            int index = reported++;
            Verdict verdict;
            if (rejections < ack.getRejectionsCount()
                    && ack.getRejections(rejections).getIndex() == index) {
                Rejection rejection = ack.getRejections(rejections++);
                verdict = new Verdict.Rejected(rejection.getField(), rejection.getReason());
            } else {
                verdict = ack.getDuplicate()
                        ? DUPLICATE
                        : new Verdict.Stored(ack.getPartitions(index), ack.getOffsets(index));
            }
            listeners.get(index).decided(tags[index], verdict);
        }
    }

    /** Tells each listener that has no verdict yet. */
    void fail(WeirException cause) {
        for (; reported < count(); reported++) {
            try {
                listeners.get(reported).failed(tags[reported], cause);
            } catch (RuntimeException e) {
                cause.addSuppressed(e);
            }
        }
    }
}

package io.weir.api;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import io.grpc.Status;
import io.weir.api.v1.Message;
import io.weir.api.v1.PublishAck;
import io.weir.api.v1.PublishBatch;
import io.weir.api.v1.PublishRequest;
import io.weir.api.v1.Rejection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Messages that wait for their verdicts. Once sealed it never changes, so a resend is the same batch. */
final class PendingBatch {
    private static final Verdict DUPLICATE = new Verdict.Duplicate();

    private final long firstSequence;
    private final List<VerdictListener> listeners = new ArrayList<>();
    private long[] tags = new long[8];

    /** The messages as they are sent, which spares the collector three objects for each. */
    private byte[] encoded;

    private int size;
    private long bytes;
    private boolean sealed;
    private int reported;

    PendingBatch(long firstSequence, int expectedBytes) {
        this.firstSequence = firstSequence;
        this.encoded = new byte[expectedBytes];
    }

    /** @param room at least what the message takes in a request */
    void add(Message message, int room, long tag, VerdictListener listener) {
        if (count() == tags.length) {
            tags = Arrays.copyOf(tags, 2 * tags.length);
        }
        tags[count()] = tag;
        listeners.add(listener);
        bytes += room;
        if (encoded.length - size < room) {
            encoded = Arrays.copyOf(encoded, Math.max(size + room, 2 * encoded.length));
        }
        CodedOutputStream out = CodedOutputStream.newInstance(encoded, size, room);
        try {
            out.writeMessage(PublishBatch.MESSAGES_FIELD_NUMBER, message);
        } catch (IOException e) {
            throw new IllegalStateException("a message is larger than its size", e);
        }
        size += out.getTotalBytesWritten();
    }

    int count() {
        return listeners.size();
    }

    long bytes() {
        return bytes;
    }

    /** Gives back spare room, which the bound on the buffer does not count. */
    void seal() {
        if (encoded.length - size > size / 4) {
            encoded = Arrays.copyOf(encoded, size);
        }
        sealed = true;
    }

    boolean isSealed() {
        return sealed;
    }

    /** A {@link PublishRequest} with this batch. */
    ByteString request() {
        ByteString batch = PublishBatch.newBuilder()
                .setFirstSequence(firstSequence)
                .build()
                .toByteString()
                .concat(UnsafeByteOperations.unsafeWrap(encoded, 0, size));
        byte[] header = new byte[1 + CodedOutputStream.computeUInt32SizeNoTag(batch.size())];
        CodedOutputStream out = CodedOutputStream.newInstance(header);
        try {
            out.writeTag(PublishRequest.BATCH_FIELD_NUMBER, WireFormat.WIRETYPE_LENGTH_DELIMITED);
            out.writeUInt32NoTag(batch.size());
        } catch (IOException e) {
            throw new IllegalStateException("a header is larger than its size", e);
        }
        return UnsafeByteOperations.unsafeWrap(header).concat(batch);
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

package io.weir.api;

import io.weir.api.v1.Message;
import io.weir.api.v1.PublishOpened;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The bounded buffer between publishing threads and the sender: every batch that has no ack, in order. */
final class PublishBuffer {
    /** The most that protobuf puts around the messages of a request, and around each of them. */
    static final int REQUEST_FRAMING = 17;

    static final int MESSAGE_FRAMING = 6;

    private static final int BATCH_BYTES = 1 << 20;
    private static final int BATCH_MESSAGES = 10_000;

    /** About what a message's objects take on the heap, so that tiny messages are bounded too. */
    private static final int HEAP_OVERHEAD = 128;

    private final long capacityBytes;
    private final Runnable wakeSender;
    private final List<PendingBatch> batches = new ArrayList<>();
    private long batchBytes;
    private int batchMessages;
    private long nextSequence;
    private long acknowledgedSequence;
    private long heldBytes;
    private boolean closed;
    private @Nullable WeirException failure;

    PublishBuffer(long capacityBytes, Runnable wakeSender) {
        this.capacityBytes = capacityBytes;
        this.wakeSender = wakeSender;
    }

    synchronized void start(PublishOpened terms) {
        batchBytes = Math.min(Math.min(BATCH_BYTES, capacityBytes / 4), terms.getMaxRequestBytes() - REQUEST_FRAMING);
        int most = terms.getMaxRequestMessages();
        batchMessages = most > 0 ? Math.min(most, BATCH_MESSAGES) : BATCH_MESSAGES;
        nextSequence = terms.getNextSequence();
        acknowledgedSequence = nextSequence;
    }

    /** @param mayWait false on the sender's thread, which is the one that makes room */
    synchronized void add(Message message, long tag, VerdictListener listener, boolean mayWait) throws WeirException {
        int size = message.getSerializedSize() + MESSAGE_FRAMING;
        while (mayWait && heldBytes >= capacityBytes && failure == null) {
            awaitChange();
        }
        checkHealthy();
        if (closed) {
            throw new IllegalStateException("the publisher is closed");
        }
        PendingBatch last = batches.isEmpty() ? null : batches.get(batches.size() - 1);
        if (last == null || last.isSealed() || last.bytes() + size > batchBytes || last.count() == batchMessages) {
            // A batch that follows a full one is likely to fill too.
            int expected = last == null || last.isSealed() ? size : (int) last.bytes() + size;
            sealLast();
            last = new PendingBatch(nextSequence, expected);
            batches.add(last);
            wakeSender.run();
        }
        last.add(message, size, tag, listener);
        nextSequence++;
        heldBytes += size + HEAP_OVERHEAD;
    }

    synchronized boolean isEmpty() {
        return batches.isEmpty();
    }

    /** The batch to send after those in flight. One that is still filling goes only if it is due. */
    synchronized Optional<PendingBatch> next(int inFlight, boolean isDue) {
        if (inFlight == batches.size() || (!isDue && !batches.get(inFlight).isSealed())) {
            return Optional.empty();
        }
        batches.get(inFlight).seal();
        return Optional.of(batches.get(inFlight));
    }

    synchronized PendingBatch oldest() {
        return batches.get(0);
    }

    synchronized void removeOldest() {
        PendingBatch batch = batches.remove(0);
        acknowledgedSequence += batch.count();
        heldBytes -= batch.bytes() + (long) batch.count() * HEAP_OVERHEAD;
        notifyAll();
    }

    synchronized void flush() throws WeirException {
        long target = nextSequence;
        sealLast();
        wakeSender.run();
        while (acknowledgedSequence < target && failure == null) {
            awaitChange();
        }
        checkHealthy();
    }

    /** Returns whether it was open. */
    synchronized boolean close() {
        boolean wasOpen = !closed;
        closed = true;
        return wasOpen;
    }

    /** Refuses every later message, and gives up the batches that it holds. */
    synchronized List<PendingBatch> fail(WeirException cause) {
        failure = cause;
        List<PendingBatch> abandoned = List.copyOf(batches);
        batches.clear();
        notifyAll();
        return abandoned;
    }

    private void sealLast() {
        if (!batches.isEmpty()) {
            batches.get(batches.size() - 1).seal();
        }
    }

    private void checkHealthy() throws WeirException {
        if (failure != null) {
            throw failure.again();
        }
    }

    @SuppressWarnings("WaitNotInLoop")
    private void awaitChange() throws WeirException {
        try {
            wait();
        } catch (InterruptedException e) {
            throw WeirException.interrupted(e);
        }
    }
}

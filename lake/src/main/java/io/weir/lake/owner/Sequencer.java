package io.weir.lake.owner;

import io.weir.lake.log.LogMark;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Micros;
import io.weir.lake.resend.KeyIndex;
import io.weir.lake.resend.ProducerReceipts;
import io.weir.lake.resend.Receipt;
import io.weir.lake.resend.RecentReceipts;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/** Gives a topic's messages their offsets and times, and knows a resend from new data. Its owner's lock guards it. */
final class Sequencer {
    /** About what one producer or key takes of the heap. */
    private static final int RECEIPT_BYTES = 256;

    /** So many are not charged, so that a topic that has used up the pool does not close the others to new producers. */
    private static final int FREE_RECEIPTS = 256;

    /** A receipt's sequence number has Kafka's epoch above these bits, and below them a count that does not wrap. */
    private static final int EPOCH_SHIFT = 48;

    private final String topic;
    private final RecentReceipts receipts;
    private final long[] nextOffsets;
    private final OwnerContext ownerContext;
    private final MemoryPool.Charge memory;
    private final int uncharged;
    private volatile KeyIndex committedKeys;
    private long timeMicros;

    Sequencer(String topic, Recovery recovery, OwnerContext ownerContext) {
        this.topic = topic;
        this.receipts = recovery.receipts();
        this.committedKeys = recovery.committedKeys();
        this.nextOffsets = recovery.nextOffsets();
        this.timeMicros = recovery.timeMicros();
        this.ownerContext = ownerContext;
        this.memory = ownerContext.lake().memory().receipts().charge();
        // Those of an earlier release may not fit the pool, and must not shut out new ones until they expire.
        this.uncharged = FREE_RECEIPTS + receipts.size();
    }

    /** Reads the clock, which is not allowed to go back, and forgets the producers that are now too old. */
    void tick() {
        timeMicros = Math.max(timeMicros, Micros.of(ownerContext.clock().instant()));
        int before = receipts.size();
        receipts.forgetBefore(windowStartMicros());
        if (receipts.size() < before) {
            memory.resize(bytesOf(receipts.size()));
        }
    }

    private long windowStartMicros() {
        return timeMicros - TimeUnit.MICROSECONDS.convert(ownerContext.resendWindow());
    }

    private long bytesOf(int count) {
        return (long) Math.max(0, count - uncharged) * RECEIPT_BYTES;
    }

    /** It needs no lock. */
    KeyIndex committedKeys() {
        return committedKeys;
    }

    /** Takes the keys of a commit, and lets go of those that it has in the heap. */
    void committed(KeyIndex keys, LogMark mark) {
        committedKeys = keys;
        receipts.committedBefore(mark.timeMicros());
        memory.resize(bytesOf(receipts.size()));
    }

    void close() {
        receipts.forgetBefore(Long.MAX_VALUE);
        memory.close();
    }

    long timeMicros() {
        return timeMicros;
    }

    /** A time after that of every message so far, also while the clock is behind. */
    long advance() {
        tick();
        return ++timeMicros;
    }

    /** How many have been given offsets. */
    long messages() {
        return Arrays.stream(nextOffsets).sum();
    }

    long nextSequence(String producer) {
        return receipts.of(producer).nextSequence(producer).orElse(0);
    }

    /**
     * The original's receipt if this is a resend, and nothing if it is the producer's next batch.
     *
     * @param committed what {@link #committedKeys} has under its name
     */
    Optional<Receipt> original(Receipt receipt, Optional<Receipt> committed) throws RefusedException {
        ProducerReceipts known = receipts.of(receipt.producer());
        OptionalLong next = known.nextSequence(receipt.producer());
        if (next.isEmpty()) {
            Optional<Receipt> earlier = committed.filter(key -> key.timeMicros() >= windowStartMicros());
            if (earlier.isEmpty()) {
                // It may start anywhere, because one that paused for longer than the resend window has been forgotten.
                makeRoom();
            } else if (!receipt.isResendOf(earlier.get())) {
                throw conflict(receipt, earlier.get().nextSequence());
            }
            return earlier;
        }
        if (receipt.firstSequence() == next.getAsLong()
                || (receipt.firstSequence() > next.getAsLong() && known.mayBeBehind(receipt.producer()))) {
            return Optional.empty();
        }
        return Optional.of(known.original(receipt).orElseThrow(() -> conflict(receipt, next.getAsLong())));
    }

    /** Gives offsets to what is the producer's next, and adds that and its receipt to the lists. */
    PartitionAppend.Result place(PartitionAppend append, List<Batch> sequenced, List<Receipt> issued) {
        PartitionAppend.Sequence given = append.sequence();
        if (given == null && append.batches().isEmpty()) {
            return PartitionAppend.Skipped.EMPTY;
        }
        long firstOffset = nextOffsets[append.partition()];
        if (given != null) {
            String producer = Receipt.BY_PARTITION + given.producer() + ":" + append.partition();
            OptionalLong next = receipts.of(producer).nextSequence(producer);
            Receipt receipt = new Receipt(
                    producer, widen(given, next), given.count(), given.fingerprint(), new BitSet(0), firstOffset, 0);
            Optional<PartitionAppend.Result> instead = unlessNext(given, receipt, next);
            if (instead.isPresent() || append.batches().isEmpty()) {
                return instead.orElse(PartitionAppend.Skipped.EMPTY);
            }
            try {
                if (next.isEmpty()) {
                    makeRoom();
                }
            } catch (RefusedException e) {
                return new PartitionAppend.Refused(e);
            }
            issued.add(remember(receipt));
        }
        append.batches().forEach(builder -> sequenced.add(sequence(builder)));
        return new PartitionAppend.Stored(firstOffset);
    }

    /** Of all the numbers with these lowest 31 bits, the one that is nearest to the next. */
    private static long widen(PartitionAppend.Sequence given, OptionalLong next) {
        return next.isPresent() && next.getAsLong() >> EPOCH_SHIFT == given.epoch()
                ? next.getAsLong() + ((given.first() - (int) next.getAsLong()) << 1 >> 1)
                : ((long) given.epoch() << EPOCH_SHIFT) + given.first();
    }

    private Optional<PartitionAppend.Result> unlessNext(
            PartitionAppend.Sequence given, Receipt receipt, OptionalLong next) {
        ProducerReceipts known = receipts.of(receipt.producer());
        boolean follows;
        if (next.isEmpty()) {
            // One that has been forgotten may start anywhere, but must not pass a batch that it will send again.
            follows = given.first() == 0 || !given.overtakes();
        } else if (given.epoch() < next.getAsLong() >> EPOCH_SHIFT) {
            return Optional.of(PartitionAppend.Skipped.OLD_EPOCH);
        } else {
            long expected = Math.max(next.getAsLong(), (long) given.epoch() << EPOCH_SHIFT);
            follows = receipt.firstSequence() == expected
                    || (receipt.firstSequence() > expected
                            && !given.overtakes()
                            && known.mayBeBehind(receipt.producer()));
        }
        return follows
                ? Optional.empty()
                : Optional.of(known.original(receipt)
                        .<PartitionAppend.Result>map(original -> new PartitionAppend.Stored(original.firstOffset()))
                        .orElse(PartitionAppend.Skipped.OUT_OF_ORDER));
    }

    private void makeRoom() throws RefusedException {
        boolean allowed = receipts.size() < ownerContext.limits().producers();
        if (!allowed || !memory.tryRaiseTo(bytesOf(receipts.size() + 1))) {
            throw new RefusedException(
                    RefusedException.Reason.OVERLOADED,
                    "topic " + topic + " remembers " + receipts.size()
                            + " producers and uncommitted idempotency keys, which "
                            + (allowed
                                    ? "fills their share of the heap; raise the heap"
                                    : "is limits.producers; raise that")
                            + ", or shorten commit_interval or resend_window");
        }
    }

    private RefusedException conflict(Receipt receipt, long expected) {
        return new RefusedException(
                RefusedException.Reason.CONFLICT,
                "topic " + topic + " expects sequence " + expected + " from this producer, and got "
                        + receipt.firstSequence()
                        + (receipt.firstSequence() > expected
                                ? ", which leaves a gap"
                                : " with data that is not one of its last " + ProducerReceipts.WINDOW + " batches"));
    }

    Receipt remember(Receipt receipt) {
        Receipt stamped = receipt.at(timeMicros);
        receipts.add(stamped);
        return stamped;
    }

    Batch sequence(BatchBuilder builder) {
        Batch batch = builder.build(nextOffsets[builder.partition()], timeMicros);
        nextOffsets[batch.partition()] = batch.nextOffset();
        return batch;
    }
}

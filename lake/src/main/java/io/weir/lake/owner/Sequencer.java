package io.weir.lake.owner;

import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.resend.ProducerReceipts;
import io.weir.lake.resend.Receipt;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/** Gives a topic's messages their offsets and times, and knows a resend from new data. Its owner's lock guards it. */
final class Sequencer {
    private final String topic;
    private final ProducerReceipts producers;
    private final long[] nextOffsets;
    private final OwnerContext ownerContext;
    private long timeMicros;

    Sequencer(String topic, Recovery recovery, OwnerContext ownerContext) {
        this.topic = topic;
        this.producers = recovery.producers();
        this.nextOffsets = recovery.nextOffsets();
        this.timeMicros = recovery.head().timeMicros();
        this.ownerContext = ownerContext;
    }

    /** Reads the clock, which is not allowed to go back, and forgets the producers that are now too old. */
    void tick() {
        Instant now = ownerContext.clock().instant();
        timeMicros = Math.max(timeMicros, now.getEpochSecond() * 1_000_000 + now.getNano() / 1000);
        producers.forgetBefore(timeMicros - TimeUnit.MICROSECONDS.convert(ownerContext.resendWindow()));
    }

    long timeMicros() {
        return timeMicros;
    }

    long nextSequence(String producer) {
        return producers.nextSequence(producer).orElse(0);
    }

    /** The original's receipt if this is a resend, and nothing if it is the producer's next batch. */
    Optional<Receipt> original(Receipt receipt) throws RefusedException {
        OptionalLong next = producers.nextSequence(receipt.producer());
        if (next.isEmpty()) {
            // It may start anywhere, because one that paused for longer than the resend window has been forgotten.
            if (producers.size() >= ownerContext.limits().producers()) {
                throw new RefusedException(
                        RefusedException.Reason.OVERLOADED,
                        "topic " + topic + " remembers " + producers.size()
                                + " producers and idempotency keys, which is limits.producers;"
                                + " raise that, or shorten resend_window");
            }
            return Optional.empty();
        }
        if (receipt.firstSequence() == next.getAsLong()) {
            return Optional.empty();
        }
        Optional<Receipt> original = producers.original(receipt);
        if (original.isEmpty()) {
            throw new RefusedException(
                    RefusedException.Reason.CONFLICT,
                    "topic " + topic + " expects sequence " + next.getAsLong() + " from this producer, and got "
                            + receipt.firstSequence()
                            + (receipt.firstSequence() > next.getAsLong()
                                    ? ", which leaves a gap"
                                    : " with data that is not one of its last " + ProducerReceipts.WINDOW
                                            + " batches"));
        }
        return original;
    }

    Receipt remember(Receipt receipt) {
        Receipt stamped = receipt.at(timeMicros);
        producers.add(stamped);
        return stamped;
    }

    Batch sequence(BatchBuilder builder) {
        Batch batch = builder.build(nextOffsets[builder.partition()], timeMicros);
        nextOffsets[batch.partition()] = batch.nextOffset();
        return batch;
    }
}

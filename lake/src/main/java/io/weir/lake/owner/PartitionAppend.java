package io.weir.lake.owner;

import io.weir.lake.message.BatchBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Messages for a partition that their producer chose, which are stored whole or not at all.
 *
 * @param batches in order. With none, it only asks whether the sequence has been stored before
 */
public record PartitionAppend(
        int partition, List<BatchBuilder> batches, @Nullable Sequence sequence) {
    /**
     * A batch's place among its producer's in the partition, as Kafka counts.
     *
     * @param first from 0 in each epoch, and from 0 again after the highest int
     * @param overtakes whether an earlier batch of the producer is known to be on its way, or to have failed
     */
    public record Sequence(long producer, short epoch, int first, int count, long fingerprint, boolean overtakes) {}

    /** What became of it. */
    public sealed interface Result {}

    /** Now or earlier. */
    public record Stored(long firstOffset) implements Result {}

    /** The topic has no room for another producer. */
    public record Refused(RefusedException refusal) implements Result {}

    /** Why else nothing was stored. */
    public enum Skipped implements Result {
        /** It had no batches. */
        EMPTY,
        /** It is neither the producer's next nor one of its latest. */
        OUT_OF_ORDER,
        /** The producer has gone on to a later epoch. */
        OLD_EPOCH
    }
}

package io.weir.lake.owner;

import java.util.BitSet;

/** What became of messages given to a topic's owner. Either way they are durable. */
public sealed interface AppendResult {
    /** The first offset of each batch, in the order in which the batches were given. */
    record Stored(long[] firstOffsets) implements AppendResult {}

    /** They were stored before, but for those that were rejected then. */
    record Duplicate(BitSet rejected) implements AppendResult {}
}

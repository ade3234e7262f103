package io.weir.upkeep.erasure;

import io.weir.lake.manifest.RowSet;
import java.util.BitSet;

/** What a search has found so far. */
final class Matches {
    final RowSet messages = new RowSet();
    /** By their places in the criterion. */
    final BitSet values = new BitSet();

    /** Does nothing if the value's place is -1. */
    void add(int value, int partition, long offset) {
        if (value >= 0) {
            values.set(value);
            messages.add(partition, offset, 0);
        }
    }
}

package io.weir.job;

import io.weir.lake.commit.TopicBatch;
import java.util.BitSet;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/**
 * The {@code keyBy} key of a topic's partition. Flink hashes keys, which often puts three of four partitions on one of
 * two writers. So this finds a key for each writer, and deals a topic's partitions out to them in turn.
 */
final class PartitionKey implements KeySelector<TopicBatch, Integer> {
    /** Fixed, because a savepoint can only be restored with the number that it was taken with. */
    static final int KEY_GROUPS = 1024;

    private static final long serialVersionUID = 1L;

    private final int[] keyOfWriter;

    PartitionKey(int writers) {
        keyOfWriter = new int[writers];
        BitSet found = new BitSet();
        for (int key = 0; found.cardinality() < writers; key++) {
            int writer = KeyGroupRangeAssignment.assignKeyToParallelOperator(key, KEY_GROUPS, writers);
            keyOfWriter[writer] = key;
            found.set(writer);
        }
    }

    @Override
    public Integer getKey(TopicBatch batch) {
        return keyOfWriter[
                Math.floorMod((long) batch.topic().hashCode() + batch.batch().partition(), keyOfWriter.length)];
    }
}

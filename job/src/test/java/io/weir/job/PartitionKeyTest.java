package io.weir.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.commit.TopicBatch;
import io.weir.lake.log.LogMark;
import io.weir.lake.message.Batch;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionKeyTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 7, 1024})
    void eachWriterGetsTheSameNumberOfPartitions(int writers) {
        PartitionKey key = new PartitionKey(writers);
        int[] partitionsOfWriter = new int[writers];
        for (int partition = 0; partition < 2 * writers; partition++) {
            Batch batch = new Batch(partition, 0, 0, new byte[0], 0, 0);
            int chosen = key.getKey(new TopicBatch("orders", 1, 1, LogMark.START, new byte[0], batch));
            partitionsOfWriter[
                    KeyGroupRangeAssignment.assignKeyToParallelOperator(chosen, PartitionKey.KEY_GROUPS, writers)]++;
        }
        assertThat(partitionsOfWriter).containsOnly(2);
    }
}

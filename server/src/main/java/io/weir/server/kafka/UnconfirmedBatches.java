package io.weir.server.kafka;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;

/**
 * The earliest batch that each idempotent producer has sent over one connection, and that is not known to be stored. An owner that
 * does not know the producer could not otherwise tell that a later batch has passed it. Safe for many threads.
 */
final class UnconfirmedBatches {
    private static final int MAX_PARTITIONS = 10_000;

    private final Map<Lane, Integer> earliest = new LinkedHashMap<>();

    /** Returns whether the batch comes after one that is on its way, or has failed. */
    synchronized boolean sent(String topic, int partition, DefaultRecordBatch batch) {
        if (earliest.size() > MAX_PARTITIONS) {
            earliest.remove(earliest.keySet().iterator().next());
        }
        return earliest.merge(Lane.of(topic, partition, batch), batch.baseSequence(), Math::min) < batch.baseSequence();
    }

    synchronized void stored(String topic, int partition, DefaultRecordBatch batch) {
        earliest.remove(Lane.of(topic, partition, batch));
    }

    private record Lane(String topic, int partition, long producer, short epoch) {
        static Lane of(String topic, int partition, DefaultRecordBatch batch) {
            return new Lane(topic, partition, batch.producerId(), batch.producerEpoch());
        }
    }
}

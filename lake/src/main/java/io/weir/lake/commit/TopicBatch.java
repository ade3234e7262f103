package io.weir.lake.commit;

import io.weir.lake.log.LogMark;
import io.weir.lake.message.Batch;
import org.jspecify.annotations.Nullable;

/**
 * A batch on its way through the job.
 *
 * @param epoch the number of the decision, a claim or a replay, since which the topic's owner has emitted its log
 * @param definition the number of the topic's definition to write it under
 * @param mark the place after its log entry. No checkpoint barrier falls inside an entry
 * @param receipts those of its entry, on the entry's first batch of partition 0, so that one writer sees all in order
 * @param batch empty if it only carries receipts or an order
 * @param order the path of an order for the {@link ShareWorker} of the task that the partition goes to
 */
public record TopicBatch(
        String topic,
        long epoch,
        int definition,
        LogMark mark,
        byte[] receipts,
        Batch batch,
        @Nullable String order) {
    public TopicBatch(String topic, long epoch, int definition, LogMark mark, byte[] receipts, Batch batch) {
        this(topic, epoch, definition, mark, receipts, batch, null);
    }
}

package io.weir.lake.commit;

import io.weir.lake.log.LogMark;
import io.weir.lake.message.Batch;

/**
 * A batch on its way through the job.
 *
 * @param epoch of the owner that emitted it, which may have replayed it from an earlier log
 * @param definition the number of the topic's definition to write it under
 * @param mark the place after its log entry. No checkpoint barrier falls inside an entry
 * @param receipts those of its entry, on the entry's first batch of partition 0, so that one writer sees all in order
 * @param batch empty if it only carries receipts
 */
public record TopicBatch(String topic, long epoch, int definition, LogMark mark, byte[] receipts, Batch batch) {}

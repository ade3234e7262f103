package io.weir.upkeep.backfill;

import org.jspecify.annotations.Nullable;

/**
 * What a topic's owner asks of the writing tasks. It lies in staging, with each task's report beside it, so the topic's next owner
 * sweeps them. To delete it is to call the work off.
 *
 * @param shares a task builds the partitions that leave its own number when they are divided by this
 */
record BackfillOrder(long epoch, int definition, String view, int version, int shares) {
    static String reportPath(String order, int share) {
        return order + "." + share;
    }

    /** It has a result or an error once the task has ended. */
    record Report(
            Backfill.Progress progress,
            Backfill.@Nullable Result result,
            @Nullable String error) {}
}

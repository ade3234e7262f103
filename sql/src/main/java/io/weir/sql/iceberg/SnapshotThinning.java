package io.weir.sql.iceberg;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Chooses the snapshots that a table keeps: all the recent ones, and of the rest one in five minutes, back to an hour ago. */
final class SnapshotThinning {
    static final int RECENT = 50;
    /** They expire so many at a time, since that reads the manifest lists of their neighbours. */
    static final int AT_ONCE = 10;

    private static final long STEP_MILLIS = Duration.ofMinutes(5).toMillis();
    private static final long SPAN_MILLIS = Duration.ofHours(1).toMillis();

    private SnapshotThinning() {}

    /** Takes the snapshots' times, oldest first, and gives the indexes of those that expire. */
    static List<Integer> expired(List<Long> millis) {
        List<Integer> expired = IntStream.range(0, millis.size() - RECENT)
                .filter(index -> {
                    boolean firstOfStep =
                            index == 0 || millis.get(index - 1) / STEP_MILLIS != millis.get(index) / STEP_MILLIS;
                    long horizon = millis.get(millis.size() - 1) - SPAN_MILLIS;
                    return !firstOfStep
                            || millis.subList(index + 1, millis.size()).stream()
                                    .anyMatch(later ->
                                            later <= horizon && later / STEP_MILLIS != millis.get(index) / STEP_MILLIS);
                })
                .boxed()
                .toList();
        return expired.size() >= AT_ONCE ? expired : List.of();
    }
}

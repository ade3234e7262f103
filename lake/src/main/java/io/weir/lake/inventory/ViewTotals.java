package io.weir.lake.inventory;

import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What one version of a view has done with a topic's messages. That stays so when its files are retired.
 *
 * @param built the offsets that it kept, filtered or rejected
 * @param failed those that it failed on, and that no backfill has built since
 * @param failure the latest, while any offset is among those
 */
public record ViewTotals(
        long kept,
        long filtered,
        long rejected,
        long late,
        List<SegmentRange> built,
        List<SegmentRange> failed,
        @Nullable LastFailure failure) {
    static final ViewTotals NONE = new ViewTotals(0, 0, 0, 0, List.of(), List.of(), null);

    ViewTotals after(List<Map.Entry<SegmentRange, ViewCounts>> segments) {
        OffsetSet good = OffsetSet.of(built);
        OffsetSet bad = OffsetSet.of(failed);
        LastFailure latest = failure;
        for (Map.Entry<SegmentRange, ViewCounts> segment : segments) {
            ViewCounts.Failure cause = segment.getValue().failure();
            if (cause == null) {
                good.add(segment.getKey());
                bad.remove(segment.getKey());
            } else {
                bad.add(segment.getKey());
                latest = new LastFailure(segment.getKey().partition(), cause.offset(), cause.cause());
            }
        }
        return new ViewTotals(
                kept + sum(segments, ViewCounts::kept),
                filtered + sum(segments, ViewCounts::filtered),
                rejected + sum(segments, ViewCounts::rejected),
                late + sum(segments, counts -> Objects.requireNonNullElse(counts.late(), 0L)),
                good.runs(),
                bad.runs(),
                bad.size() == 0 ? null : latest);
    }

    private static long sum(List<Map.Entry<SegmentRange, ViewCounts>> segments, ToLongFunction<ViewCounts> count) {
        return segments.stream().map(Map.Entry::getValue).mapToLong(count).sum();
    }

    /** Where and why the view gave up. */
    public record LastFailure(int partition, long offset, String cause) {}
}

package io.weir.lake.inventory;

import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.UniqueChange;
import java.util.List;

/**
 * How far the table of a view with {@code unique} has come. {@link UniqueChange} explains the fields.
 *
 * @param superseded like a view's other counts, it does not go down when files are retired
 * @param basis {@link #LOST} once a file that names superseded rows has been retired
 */
public record UniqueTotals(List<SegmentRange> offsets, long superseded, long basis) {
    public static final long LOST = -1;
    static final UniqueTotals NONE = new UniqueTotals(List.of(), 0, 0);

    UniqueTotals after(UniqueChange change) {
        return new UniqueTotals(
                OffsetSet.of(offsets).addAll(change.offsets()).runs(),
                superseded + change.superseded(),
                change.basis());
    }
}

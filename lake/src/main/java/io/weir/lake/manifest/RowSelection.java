package io.weir.lake.manifest;

import java.util.Collection;

/**
 * Some rows of a table.
 *
 * @param wholeMessages whether the set holds messages, all of whose rows are meant
 */
public record RowSelection(RowSet rows, boolean wholeMessages) {
    public boolean contains(int partition, long offset, int index) {
        return rows.contains(partition, offset, wholeMessages ? 0 : index);
    }

    /** The ranges must not overlap. */
    public boolean overlaps(Collection<SegmentRange> ranges) {
        return rows.countWithin(ranges) > 0;
    }
}

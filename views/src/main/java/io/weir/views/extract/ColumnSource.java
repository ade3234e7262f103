package io.weir.views.extract;

import io.weir.views.vector.Vector;

/** Where a column's values come from. */
interface ColumnSource {
    /** Adds one value, or throws {@link Mismatch} and may leave a part of one. */
    void append(MessageCursor cursor, Vector out);
}

package io.weir.views.parquet;

import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.util.List;

/** The rows of one file that are not yet in a row group. */
interface PendingRows {
    int count();

    /** What {@link WriteMemory#vector} gave. */
    RowVector vector();

    long heapBytes();

    /** A chunk for each leaf. Only {@link #vector} is of use afterwards. */
    List<ColumnChunk> encode(ColumnEncoder encoder, boolean indexed) throws IOException;
}

package io.weir.views.parquet;

import java.io.IOException;
import java.util.List;

/** The rows of one file that are not yet in a row group. */
interface PendingRows {
    int count();

    long heapBytes();

    /** A chunk for each leaf. The rows are of no use afterwards. */
    List<ColumnChunk> encode(ColumnEncoder encoder) throws IOException;
}

package io.weir.views.parquet;

import io.weir.views.vector.RowVector;
import java.io.IOException;

/** Rows, a few at a time. */
public interface RowReader {
    /** None at the end. The next call may reuse the vector. */
    RowVector next() throws IOException;
}

package io.weir.lake.message;

import io.weir.lake.store.Store;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The messages of one file, in order, a few megabytes at a time. */
public interface BatchReader {
    /** Null at the end. Offsets may be left out between two batches, where a file has no rows for blanks. */
    @Nullable
    Batch next() throws IOException;

    /** Opens raw Parquet, which this module cannot read itself. */
    interface FromRaw {
        BatchReader open(Store store, String path, long bytes, int partition) throws IOException;
    }
}

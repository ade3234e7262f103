package io.weir.upkeep.audit;

import io.weir.lake.store.Store;
import java.io.IOException;

/** Counts a table file's rows by the file's own account. */
public interface RowCounter {
    /** Throws {@link io.weir.lake.error.CorruptLakeException} if the file is not a table's. */
    long rows(Store store, String path, long bytes) throws IOException;
}

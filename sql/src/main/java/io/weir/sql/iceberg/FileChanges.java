package io.weir.sql.iceberg;

import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;

/** What one snapshot does to a table's files. */
record FileChanges(
        List<DataFile> added, List<DataFile> removed, List<DeleteFile> addedDeletes, List<DeleteFile> removedDeletes) {
    boolean isEmpty() {
        return added.isEmpty() && removed.isEmpty() && addedDeletes.isEmpty() && removedDeletes.isEmpty();
    }

    /** Iceberg takes it as a rewrite only if it adds no kind of file that it does not also remove. */
    boolean mayBeRewrite() {
        return (added.isEmpty() || !removed.isEmpty()) && (addedDeletes.isEmpty() || !removedDeletes.isEmpty());
    }
}

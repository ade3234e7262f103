package io.weir.lake.segment;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.RangeReader;
import io.weir.lake.topic.TopicDefinition;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Writes one file with the rows of several others of its folder. One thread uses it. Closing it unfinished discards it. */
public interface MergeWriter extends Closeable {
    /** Takes the next file, whose bytes have been checked, and returns how many rows it had. */
    long append(RangeReader source, String path, long bytes) throws IOException;

    /** As {@link MergedFile#sortBy}. */
    default @Nullable List<String> sortBy() {
        return null;
    }

    /** The artifact counts the rows that were written. */
    StagedFile finish() throws IOException;

    /** Starts the merges of tables' files. */
    interface Factory {
        /**
         * @param like any file of the folder
         * @param mustSort whether the rows are to be sorted though the table does not ask for it
         */
        MergeWriter merge(TopicDefinition definition, KeptFile like, boolean mustSort, Staging staging)
                throws IOException;
    }

    /** A path that no file has had, for a table's merged file in the folder of this one. */
    static String newPath(KeptFile like) {
        return Layout.MERGED + like.folder() + "/" + UUID.randomUUID() + ".parquet";
    }
}

package io.weir.lake.segment;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.RowSelection;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;

/** Takes rows out of the files that are made from segments, which this module cannot read itself. */
public interface RowRemover {
    /** How many of a file's rows are selected. */
    long count(Store store, String topic, KeptFile file, RowSelection rows) throws IOException;

    /** Stages the file's other rows, in the same order, even if there are none. The file's bytes have been checked. */
    StagedFile without(Store store, TopicDefinition definition, KeptFile file, RowSelection rows, Staging staging)
            throws IOException;
}

package io.weir.views;

import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.parquet.WriteMemory;

/** Makes each segment's raw Parquet, views and rejects. One thread uses it. */
public final class TableFiles implements DerivedFiles.Factory {
    private final WriteMemory memory;

    /** All the segments that are open at once share {@code memoryBytes} for rows that are not yet written. */
    public TableFiles(long memoryBytes) {
        memory = new WriteMemory(memoryBytes);
    }

    @Override
    public DerivedFiles start(TopicDefinition definition, int partition, Staging staging) {
        return new SegmentFiles(definition, partition, staging, memory);
    }
}

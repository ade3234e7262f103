package io.weir.views;

import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.parquet.WriteMemory;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/** Makes each segment's raw Parquet, views and rejects. One thread uses it. */
public final class TableFiles implements DerivedFiles.Factory {
    private final WriteMemory memory;
    /** By topic. Only open segments keep one for certain, so an idle topic gives its memory back. */
    private final Map<String, Reference<CompiledViews>> extractors = new HashMap<>();

    /** All the segments that are open at once share {@code memoryBytes} for rows that are not yet written. */
    public TableFiles(LongSupplier memoryBytes) {
        memory = new WriteMemory(memoryBytes);
    }

    @Override
    public DerivedFiles start(TopicDefinition definition, int partition, Staging staging) {
        Reference<CompiledViews> known = extractors.get(definition.name());
        CompiledViews extractor = known == null ? null : known.get();
        if (extractor == null || !extractor.definition().equals(definition)) {
            extractor = CompiledViews.of(definition);
            extractors.put(definition.name(), new SoftReference<>(extractor));
        }
        return new SegmentFiles(extractor, partition, staging, memory);
    }
}

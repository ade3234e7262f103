package io.weir.views;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.parquet.ParquetMergeWriter;
import io.weir.views.parquet.RawWriter;
import io.weir.views.parquet.WriteMemory;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Makes each segment's raw Parquet, views and rejects, and merges such files. One thread uses it. */
public final class TableFiles implements DerivedFiles.Factory, MergeWriter.Factory {
    private final LongSupplier memoryBytes;
    private @Nullable WriteMemory memory;
    /** By topic. Only open segments keep one for certain, so an idle topic gives its memory back. */
    private final Map<String, Reference<CompiledViews>> extractors = new HashMap<>();

    /** All the segments that are open at once share {@code memoryBytes} for rows that are not yet written. */
    public TableFiles(LongSupplier memoryBytes) {
        this.memoryBytes = memoryBytes;
    }

    @Override
    public DerivedFiles start(TopicDefinition definition, int partition, Staging staging) {
        Reference<CompiledViews> known = extractors.get(definition.name());
        CompiledViews extractor = known == null ? null : known.get();
        if (extractor == null || !extractor.definition().equals(definition)) {
            extractor = CompiledViews.of(definition);
            extractors.put(definition.name(), new SoftReference<>(extractor));
        }
        memory = memory == null ? new WriteMemory(memoryBytes) : memory;
        return new SegmentFiles(extractor, partition, staging, memory);
    }

    @Override
    public MergeWriter merge(TopicDefinition definition, KeptFile like, boolean mustSort, Staging staging)
            throws IOException {
        List<Field> columns = like.kind() == Artifact.Kind.RAW ? RawWriter.COLUMNS : Table.REJECTS;
        List<String> sortBy = List.of();
        if (like.kind() == Artifact.Kind.VIEW) {
            Table table = Tables.of(definition).all().stream()
                    .filter(candidate -> Layout.viewFolder(candidate.view(), candidate.version())
                            .equals(like.table()))
                    .findAny()
                    .orElseThrow(() -> new IOException("the table of " + like.path() + " has been dropped"));
            columns = table.columns();
            sortBy = table.sortBy();
        }
        return new ParquetMergeWriter(
                columns, like, sortBy.isEmpty() && !mustSort ? null : sortBy, memoryBytes.getAsLong(), staging);
    }
}

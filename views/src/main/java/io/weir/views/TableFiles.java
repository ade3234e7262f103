package io.weir.views;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.RowSelection;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.RowRemover;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.StagedOutput;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.parquet.Footer;
import io.weir.views.parquet.ParquetMergeWriter;
import io.weir.views.parquet.RawWriter;
import io.weir.views.parquet.RowIds;
import io.weir.views.parquet.WriteMemory;
import io.weir.views.schema.SchemaSource;
import io.weir.views.text.CsvRecords;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Makes each segment's raw Parquet, views and rejects, and merges and thins such files. One thread uses it. */
public final class TableFiles implements DerivedFiles.Factory, MergeWriter.Factory, RowRemover {
    private static final int RECENT_TOPICS = 16;

    private final LongSupplier memoryBytes;
    private @Nullable WriteMemory memory;
    /** By topic. Only open segments and recent topics keep one for certain, so an idle topic gives its memory back. */
    private final Map<String, Reference<CompiledViews>> extractors = new HashMap<>();

    /** Only these topics' views keep the room that a batch took, which no share of the heap counts. */
    private final Map<String, CompiledViews> recent = new LinkedHashMap<>(2 * RECENT_TOPICS, 0.75f, true);

    /** All the segments that are open at once share {@code memoryBytes} for rows that are not yet written. */
    public TableFiles(LongSupplier memoryBytes) {
        this.memoryBytes = memoryBytes;
    }

    @Override
    public DerivedFiles start(TopicDefinition definition, int partition, Staging staging) {
        Reference<CompiledViews> known = extractors.get(definition.name());
        CompiledViews extractor = known == null ? null : known.get();
        if (extractor == null || !extractor.definition().equals(definition)) {
            extractor = CompiledViews.of(definition, SchemaSource.of(staging.store(), definition));
            extractors.put(definition.name(), new SoftReference<>(extractor));
        }
        memory = memory == null ? new WriteMemory(memoryBytes) : memory;
        return new SegmentFiles(extractor, partition, staging, memory, this::used);
    }

    private void used(CompiledViews extractor) {
        recent.put(extractor.definition().name(), extractor);
        if (recent.size() > RECENT_TOPICS) {
            Iterator<CompiledViews> oldestFirst = recent.values().iterator();
            oldestFirst.next().shrink();
            oldestFirst.remove();
        }
    }

    @Override
    public MergeWriter merge(TopicDefinition definition, KeptFile like, boolean mustSort, Staging staging)
            throws IOException {
        Optional<Table> table = tableOf(definition, like);
        List<String> sortBy = table.map(Table::sortBy).orElse(List.of());
        return new ParquetMergeWriter(
                columnsOf(definition, like),
                like,
                sortBy.isEmpty() && !mustSort ? null : sortBy,
                memoryBytes.getAsLong(),
                staging);
    }

    @Override
    public long count(Store store, String topic, KeptFile file, RowSelection rows) throws IOException {
        String path = file.lakePath(topic);
        return file.kind() == Artifact.Kind.CSV
                ? new CsvRecords(store, path, file.bytes()).copyWithout(rows, OutputStream.nullOutputStream())
                : RowIds.count(store, path, Footer.read(store, path, file.bytes()), rows);
    }

    @Override
    public StagedFile without(
            Store store, TopicDefinition definition, KeptFile file, RowSelection rows, Staging staging)
            throws IOException {
        String path = file.lakePath(definition.name());
        if (file.kind() == Artifact.Kind.CSV) {
            try (StagedOutput out = staging.create()) {
                long left = file.rows() - new CsvRecords(store, path, file.bytes()).copyWithout(rows, out);
                return out.finish(file.kind(), file.view(), file.version(), file.path(), left);
            }
        }
        try (ParquetMergeWriter writer =
                new ParquetMergeWriter(columnsOf(definition, file), file, null, memoryBytes.getAsLong(), staging)) {
            writer.append(store, path, file.bytes(), rows);
            return writer.finish();
        }
    }

    private static List<Field> columnsOf(TopicDefinition definition, KeptFile file) throws IOException {
        return tableOf(definition, file)
                .map(Table::columns)
                .orElse(file.kind() == Artifact.Kind.RAW ? RawWriter.COLUMNS : Table.REJECTS);
    }

    /** Nothing for raw Parquet and rejects. */
    private static Optional<Table> tableOf(TopicDefinition definition, KeptFile file) throws IOException {
        if (file.kind() != Artifact.Kind.VIEW && file.kind() != Artifact.Kind.UNIQUE) {
            return Optional.empty();
        }
        return Optional.of(Tables.of(definition).all().stream()
                .filter(table -> table.view().equals(file.view()) && Objects.equals(table.version(), file.version()))
                .findAny()
                .orElseThrow(() -> new IOException("the table of " + file.path() + " has been dropped")));
    }
}

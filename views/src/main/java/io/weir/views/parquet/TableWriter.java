package io.weir.views.parquet;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.views.type.Field;
import io.weir.views.vector.RowVector;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the rows that one segment gives one table, as a Parquet file in each partition folder. */
public final class TableWriter implements Closeable {
    private final Artifact.Kind kind;
    private final @Nullable String view;
    private final @Nullable Integer version;
    private final String tableFolder;
    private final OpenFiles<Rows> files;

    /** The table's folder is given from the topic's folder. */
    public TableWriter(
            List<Field> columns,
            Artifact.Kind kind,
            @Nullable String view,
            @Nullable Integer version,
            String tableFolder,
            Staging staging,
            WriteMemory memory) {
        this.kind = kind;
        this.view = view;
        this.version = version;
        this.tableFolder = tableFolder;
        ParquetSchema schema = ParquetSchema.of(columns);
        this.files = new OpenFiles<>(schema, () -> new Rows(schema, memory.vector(columns)), staging, memory);
    }

    /**
     * Copies the rows from {@code from} up to, but not including, {@code to}.
     *
     * @param partitionFolder empty, or like {@code a=1/b=2}
     */
    public void add(String partitionFolder, RowVector rows, int from, int to) throws IOException {
        if (from == to) {
            return;
        }
        OpenFile<Rows> file = files.in(partitionFolder);
        RowVector pending = file.rows().vector();
        if (to - from == 1) {
            pending.addFrom(rows, from);
        } else {
            pending.addRange(rows, from, to);
        }
        file.added();
    }

    /** How many partition folders have rows. */
    public int folderCount() {
        return files.count();
    }

    /** The heap held by rows that are not yet written. */
    public long heapBytes() {
        return files.heapBytes();
    }

    /** Writes out all rows now, as row groups. */
    public void flush() {
        files.flush();
    }

    /** The files in order of folder; none if there were no rows. */
    public List<StagedFile> finish(SegmentRange range) throws IOException {
        return files.finish(kind, view, version, tableFolder, range);
    }

    /** Discards whatever was staged, unless {@link #finish} returned it. */
    @Override
    public void close() throws IOException {
        files.close();
    }

    private record Rows(ParquetSchema schema, RowVector vector) implements PendingRows {
        @Override
        public int count() {
            return vector.size();
        }

        @Override
        public long heapBytes() {
            return vector.heapBytes();
        }

        @Override
        public List<ColumnChunk> encode(ColumnEncoder encoder, boolean indexed) throws IOException {
            return encoder.encode(schema.leaves(), vector, indexed);
        }
    }
}

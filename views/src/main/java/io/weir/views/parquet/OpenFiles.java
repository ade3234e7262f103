package io.weir.views.parquet;

import static java.util.Objects.requireNonNull;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A file for each partition folder of one table and one segment. Either all are finished, or none stays. */
final class OpenFiles<R extends PendingRows> implements Closeable {
    private final ParquetSchema schema;
    private final Supplier<R> emptyRows;
    private final Staging staging;
    private final WriteMemory memory;
    private final OpenFile.ByteCount heap = new OpenFile.ByteCount();
    private final Map<String, OpenFile<R>> byFolder = new HashMap<>();
    /** Finished, while others are not. */
    private final List<StagedFile> finished = new ArrayList<>();

    OpenFiles(ParquetSchema schema, Supplier<R> emptyRows, Staging staging, WriteMemory memory) {
        this.schema = schema;
        this.emptyRows = emptyRows;
        this.staging = staging;
        this.memory = memory;
    }

    OpenFile<R> in(String folder) {
        OpenFile<R> file = byFolder.get(folder);
        if (file == null) {
            file = new OpenFile<>(schema, emptyRows, staging, memory, heap);
            byFolder.put(folder, file);
        }
        return file;
    }

    int count() {
        return byFolder.size();
    }

    long heapBytes() {
        return heap.bytes;
    }

    void flush() {
        byFolder.values().forEach(OpenFile::flush);
    }

    List<StagedFile> finish(
            Artifact.Kind kind,
            @Nullable String view,
            @Nullable Integer version,
            String tableFolder,
            SegmentRange range)
            throws IOException {
        for (String folder : new TreeSet<>(byFolder.keySet())) {
            String path = tableFolder + "/" + (folder.isEmpty() ? "" : folder + "/") + range.parquetName();
            try (OpenFile<R> file = requireNonNull(byFolder.remove(folder))) {
                finished.add(file.finish(kind, view, version, path));
            }
        }
        List<StagedFile> files = List.copyOf(finished);
        finished.clear();
        return files;
    }

    @Override
    public void close() throws IOException {
        List<Closeable> steps = new ArrayList<>(byFolder.values());
        finished.forEach(file -> steps.add(() -> staging.discard(file)));
        byFolder.clear();
        finished.clear();
        IOException failure = null;
        for (Closeable step : steps) {
            try {
                step.close();
            } catch (IOException e) {
                failure = failure == null ? e : failure;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}

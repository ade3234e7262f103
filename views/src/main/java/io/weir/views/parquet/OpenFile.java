package io.weir.views.parquet;

import static java.util.Objects.requireNonNull;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.StagedOutput;
import io.weir.lake.segment.Staging;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One file being written. It is staged only when its first row group is ready. */
final class OpenFile<R extends PendingRows> implements Closeable {
    static final int GROUP_ROWS = 120_000;
    private static final long GROUP_HEAP_BYTES = 64L << 20;

    /** So few rows that take so much gain nothing by waiting, and each growth of their vector would copy them all. */
    private static final int WIDE_ROWS = 4;

    private static final long WIDE_ROWS_BYTES = 4 << 20;

    private final ParquetSchema schema;
    private final Supplier<R> emptyRows;
    private final Staging staging;
    private final WriteMemory memory;
    private final ByteCount writerBytes;
    private @Nullable R rows;
    private @Nullable StagedOutput output;
    private @Nullable ParquetFile file;
    private @Nullable Exception failure;
    private long heapBytes;

    OpenFile(ParquetSchema schema, Supplier<R> emptyRows, Staging staging, WriteMemory memory, ByteCount writerBytes) {
        this.schema = schema;
        this.emptyRows = emptyRows;
        this.staging = staging;
        this.memory = memory;
        this.writerBytes = writerBytes;
        memory.register(this);
    }

    /** Where to add rows. Call {@link #added} afterwards. */
    R rows() {
        if (rows == null) {
            rows = emptyRows.get();
        }
        return rows;
    }

    void added() throws IOException {
        R pending = rows();
        account(pending.heapBytes());
        if (heapBytes >= GROUP_HEAP_BYTES || (heapBytes >= WIDE_ROWS_BYTES && pending.count() <= WIDE_ROWS)) {
            flush();
        } else if (pending.count() >= GROUP_ROWS) {
            flushForReuse(false);
        }
        memory.enforce(this);
        throwIfFailed();
    }

    long heapBytes() {
        return heapBytes;
    }

    /** Writes a row group. Another writer may be the caller, so a failure is kept for this file's own. */
    void flush() {
        flush(false);
    }

    private void flush(boolean last) {
        R pending = rows;
        rows = null;
        account(0);
        if (pending == null || failure != null) {
            return;
        }
        try {
            int count = pending.count();
            boolean indexed = ParquetFile.isLarge(count, pending.heapBytes());
            List<ColumnChunk> chunks = pending.encode(memory.encoder(), indexed);
            if (file == null) {
                output = staging.create();
                file = new ParquetFile(schema, output);
            }
            file.addRowGroup(chunks, count, indexed);
            if (!last) {
                file.packLastGroup();
            }
        } catch (IOException | RuntimeException e) {
            failure = e;
        }
    }

    private void flushForReuse(boolean last) {
        R pending = rows;
        flush(last);
        if (pending != null) {
            memory.giveBack(pending.vector());
        }
    }

    /** Needs at least one row. */
    StagedFile finish(Artifact.Kind kind, @Nullable String view, @Nullable Integer version, String path)
            throws IOException {
        flushForReuse(true);
        throwIfFailed();
        long written = requireNonNull(file).finish().getNum_rows();
        return requireNonNull(output).finish(kind, view, version, path, written);
    }

    @Override
    public void close() throws IOException {
        rows = null;
        account(0);
        memory.unregister(this);
        if (output != null) {
            output.close();
        }
    }

    private void account(long bytes) {
        memory.add(bytes - heapBytes);
        writerBytes.bytes += bytes - heapBytes;
        heapBytes = bytes;
    }

    private void throwIfFailed() throws IOException {
        if (failure instanceof IOException ofTheStore) {
            throw ofTheStore;
        }
        if (failure instanceof RuntimeException unexpected) {
            throw unexpected;
        }
    }

    /** The heap of all the files of one writer. */
    static final class ByteCount {
        long bytes;
    }
}

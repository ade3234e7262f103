package io.weir.views.parquet;

import io.weir.views.type.Field;
import io.weir.views.vector.RowVector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * The heap that all the Parquet writers of one thread may hold in rows. Past it, large buffers are written out
 * as row groups. The encoder that they share takes a few MiB more.
 */
public final class WriteMemory {
    private static final long WORTH_KEEPING_BYTES = 32 << 10;

    private final LongSupplier limit;
    private final Set<OpenFile<?>> files = new LinkedHashSet<>();
    private final ColumnEncoder encoder = new ColumnEncoder();
    private final GrowableBuffer page = new GrowableBuffer();
    /** Emptied vectors, least lately used first. To grow one costs more than to fill it. They count as used. */
    private final Map<List<Field>, Deque<RowVector>> spares = new LinkedHashMap<>(16, 0.75f, true);

    private long usedBytes;

    public WriteMemory(LongSupplier bytes) {
        this.limit = bytes;
    }

    ColumnEncoder encoder() {
        return encoder;
    }

    /** For a page that is filled and compressed within one call of a writer. */
    GrowableBuffer sharedPage() {
        return page;
    }

    /** An empty vector, whose heap the caller is to {@link #add}. */
    RowVector vector(List<Field> columns) {
        Deque<RowVector> alike = spares.get(columns);
        return alike == null ? new RowVector(columns) : take(alike);
    }

    void giveBack(RowVector vector) {
        if (vector.heapBytes() >= WORTH_KEEPING_BYTES) {
            vector.truncate(0);
            spares.computeIfAbsent(vector.columns(), columns -> new ArrayDeque<>())
                    .add(vector);
            usedBytes += vector.heapBytes();
        }
    }

    private RowVector take(Deque<RowVector> alike) {
        RowVector spare = alike.remove();
        if (alike.isEmpty()) {
            spares.remove(spare.columns());
        }
        usedBytes -= spare.heapBytes();
        return spare;
    }

    void dropSparesAbove(long limitBytes) {
        while (usedBytes > limitBytes && !spares.isEmpty()) {
            take(spares.values().iterator().next());
        }
    }

    void register(OpenFile<?> file) {
        files.add(file);
    }

    void unregister(OpenFile<?> file) {
        files.remove(file);
    }

    void add(long bytes) {
        usedBytes += bytes;
    }

    /**
     * The file that has just grown gives way first, if it has more than its share: its rows are still in the processor's cache,
     * and cost the collector nothing. Otherwise the largest free an eighth more than they must, so that one sort serves for many rows.
     */
    void enforce(OpenFile<?> grown) {
        long limitBytes = limit.getAsLong();
        dropSparesAbove(limitBytes);
        if (usedBytes > limitBytes && grown.heapBytes() > limitBytes / files.size()) {
            grown.flush();
        }
        if (usedBytes <= limitBytes) {
            return;
        }
        List<OpenFile<?>> bySize = new ArrayList<>(files);
        bySize.sort(Comparator.comparingLong(file -> -file.heapBytes()));
        for (int index = 0; usedBytes > limitBytes - limitBytes / 8; index++) {
            bySize.get(index).flush();
        }
    }
}

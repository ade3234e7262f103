package io.weir.views.parquet;

import io.weir.views.type.Field;
import io.weir.views.vector.RowVector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The heap that all the Parquet writers of one thread may hold in rows. Past it, the largest buffers are written out
 * as row groups. The encoder that they share takes a few MiB more.
 */
public final class WriteMemory {
    private static final long WORTH_KEEPING_BYTES = 1 << 20;
    private static final int MAX_SPARES = 16;

    private final long limitBytes;
    private final Set<OpenFile<?>> files = new LinkedHashSet<>();
    private final ColumnEncoder encoder = new ColumnEncoder();
    /** Large vectors that were emptied. To grow new ones costs more than to fill them. They count as used. */
    private final Deque<RowVector> spares = new ArrayDeque<>();

    private long usedBytes;

    public WriteMemory(long bytes) {
        if (bytes <= 0) {
            throw new IllegalArgumentException("write memory must be positive, and is " + bytes);
        }
        this.limitBytes = bytes;
    }

    ColumnEncoder encoder() {
        return encoder;
    }

    /** An empty vector, whose heap the caller is to {@link #add}. */
    RowVector vector(List<Field> columns) {
        for (RowVector spare : spares) {
            if (spare.columns().equals(columns)) {
                drop(spare);
                return spare;
            }
        }
        return new RowVector(columns);
    }

    void giveBack(RowVector vector) {
        if (vector.heapBytes() >= WORTH_KEEPING_BYTES) {
            vector.truncate(0);
            spares.addFirst(vector);
            usedBytes += vector.heapBytes();
        }
        if (spares.size() > MAX_SPARES) {
            drop(spares.getLast());
        }
    }

    private void drop(RowVector spare) {
        spares.remove(spare);
        usedBytes -= spare.heapBytes();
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

    /** Frees an eighth more than it must, so that one sort serves for many rows. */
    void enforce() {
        while (usedBytes > limitBytes && !spares.isEmpty()) {
            drop(spares.getLast());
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

package io.weir.views.parquet;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The heap that all the Parquet writers of one thread may hold in rows. Past it, the largest buffers are written out
 * as row groups. The encoder that they share takes a few MiB more.
 */
public final class WriteMemory {
    private final long limitBytes;
    private final Set<OpenFile<?>> files = new LinkedHashSet<>();
    private final ColumnEncoder encoder = new ColumnEncoder();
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

package io.weir.lake.log;

import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The folder of one epoch's log. A chunk is named by its first entry, and holds entries up to the next chunk's first.
 * An empty chunk is a stopper. Stoppers and the {@code closing} marker fence, so they are never deleted.
 */
record ChunkFolder(Store store, String folder) {
    private static final String SUFFIX = ".log";

    String path(long firstEntry) {
        return folder + "/" + Layout.padded(firstEntry) + SUFFIX;
    }

    String closingMarker() {
        return folder + "/closing";
    }

    /** The size of each chunk that is not a stopper, by its first entry. */
    NavigableMap<Long, Long> list() throws IOException {
        NavigableMap<Long, Long> sizes = new TreeMap<>();
        for (Store.Entry entry : store.list(folder)) {
            if (holdsEntries(entry)) {
                sizes.put(Long.parseLong(entry.name().replace(SUFFIX, "")), entry.bytes());
            }
        }
        return sizes;
    }

    static boolean holdsEntries(Store.Entry entry) {
        return entry.bytes() > 0
                && entry.name().endsWith(SUFFIX)
                && !entry.name().startsWith(".");
    }
}

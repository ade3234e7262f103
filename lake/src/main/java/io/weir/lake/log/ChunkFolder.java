package io.weir.lake.log;

import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * The folder of a shared log, or of one epoch's own. A chunk is named by its first block or entry, and holds those up to the next chunk's first.
 * An empty chunk is a stopper. Stoppers and markers fence, so they are never deleted.
 */
record ChunkFolder(Store store, String folder) {
    static final String CLOSING = "closing";

    private static final int HEADERS_WINDOW_BYTES = 64 << 10;
    private static final String SUFFIX = ".log";
    private static final Pattern NAME = Pattern.compile("00\\d{18}\\.log");

    String path(long firstEntry) {
        return folder + "/" + Layout.padded(firstEntry) + SUFFIX;
    }

    String ownerMarker() {
        return folder + "/owner";
    }

    String closingMarker() {
        return folder + "/" + CLOSING;
    }

    /** The size of each chunk that is not a stopper, by its first entry. Those that end before {@code from} may be left out. */
    NavigableMap<Long, Long> list(long from) throws IOException {
        return sizes(
                store.canAppend() ? store.list(folder) : store.listAfter(folder, folder + "/" + Layout.padded(from)));
    }

    static NavigableMap<Long, Long> sizes(List<Store.Entry> files) {
        NavigableMap<Long, Long> sizes = new TreeMap<>();
        files.stream().filter(ChunkFolder::holdsEntries).forEach(file -> sizes.put(firstOf(file.path()), file.bytes()));
        return sizes;
    }

    static long firstOf(String path) {
        return Long.parseLong(path, path.lastIndexOf('/') + 1, path.length() - SUFFIX.length(), 10);
    }

    /** It goes from header to header, and so checks nothing, and reads no messages. */
    OptionalLong timeOf(long entry) throws IOException {
        Map.Entry<Long, Long> chunk = list(entry).floorEntry(entry);
        if (chunk == null) {
            return OptionalLong.empty();
        }
        byte[] window = {};
        long windowStart = 0;
        for (long position = 0; position + EntryFormat.HEADER_BYTES <= chunk.getValue(); ) {
            if (position + EntryFormat.HEADER_BYTES > windowStart + window.length) {
                windowStart = position;
                window = store.read(path(chunk.getKey()), position, (int)
                        Math.min(HEADERS_WINDOW_BYTES, chunk.getValue() - position));
            }
            int at = (int) (position - windowStart);
            if (EntryFormat.declaredNumber(window, at) == entry) {
                return OptionalLong.of(EntryFormat.declaredTime(window, at));
            }
            position += Math.max(EntryFormat.HEADER_BYTES, EntryFormat.declaredSize(window, at));
        }
        return OptionalLong.empty();
    }

    static boolean holdsEntries(Store.Entry entry) {
        return entry.bytes() > 0 && NAME.matcher(entry.name()).matches();
    }
}

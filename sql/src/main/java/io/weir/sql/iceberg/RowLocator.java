package io.weir.sql.iceberg;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.store.MappedHashTable;
import io.weir.lake.store.Store;
import io.weir.views.parquet.Footer;
import io.weir.views.parquet.RowIds;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds where rows are in a table's files. It remembers a large file as {@link OffsetRuns}, or if those do not fit
 * it and it is asked for again, in a hash table outside the heap. So the cost follows the rows that are looked for, and not the file's.
 */
final class RowLocator implements Closeable {
    /** A smaller file is read again each time. */
    private static final int LARGE_ROWS = 20_000;
    /** Each table keeps a local file open. */
    private static final int MAX_TABLES = 256;
    /** Of the heap, for all files together. A row takes two bytes at most. */
    private static final long MAX_RUNS_BYTES = 16 << 20;
    /** A table costs about as much as so many scans, and the file may be merged away before it has paid. */
    private static final int SCANS_BEFORE_TABLE = 4;

    private final Store store;
    private final String topic;
    private final Map<String, Integer> scans = new HashMap<>();
    private final Map<String, OffsetRuns> runs = new HashMap<>();
    /** The least lately used comes first. */
    private final Map<String, MappedHashTable> tables = new LinkedHashMap<>(16, 0.75f, true);

    RowLocator(Store store, String topic) {
        this.store = store;
        this.topic = topic;
    }

    /** Of those of the rows that the file has. */
    RoaringBitmap positions(KeptFile file, RowSet rows) throws IOException {
        RoaringBitmap found = new RoaringBitmap();
        if (rows.isEmpty()) {
            return found;
        }
        boolean large = file.rows() >= LARGE_ROWS;
        if (large && !scans.containsKey(file.path())) {
            learnRuns(file);
        }
        OffsetRuns known = runs.get(file.path());
        if (known != null) {
            return known.positions(rows);
        }
        if (!large || scans.merge(file.path(), 1, Integer::sum) <= SCANS_BEFORE_TABLE) {
            scan(file, (position, partition, offset, index) -> {
                if (rows.contains(partition, offset, index)) {
                    found.add(position);
                }
            });
            return found;
        }
        MappedHashTable table = tableOf(file);
        rows.forEach((partition, offset, index) -> {
            long slot = table.find(hash(partition, offset, index), offset);
            if (slot != MappedHashTable.ABSENT) {
                found.add((int) table.get(slot, 0));
            }
        });
        return found;
    }

    private void learnRuns(KeptFile file) throws IOException {
        OffsetRuns learnt = new OffsetRuns();
        scan(file, learnt);
        scans.put(file.path(), 1);
        if (learnt.isWhole()
                && runs.values().stream().mapToLong(OffsetRuns::heapBytes).sum() < MAX_RUNS_BYTES) {
            runs.put(file.path(), learnt);
        }
    }

    private MappedHashTable tableOf(KeptFile file) throws IOException {
        MappedHashTable known = tables.get(file.path());
        if (known != null) {
            return known;
        }
        if (tables.size() == MAX_TABLES) {
            forget(tables.keySet().iterator().next());
        }
        MappedHashTable table = new MappedHashTable(1, file.rows(), (entries, slot) -> false);
        try {
            scan(
                    file,
                    (position, partition, offset, index) ->
                            table.put(table.findOrAdd(hash(partition, offset, index), offset), 0, position));
        } catch (IOException | RuntimeException e) {
            table.close();
            throw e;
        }
        tables.put(file.path(), table);
        return table;
    }

    private void scan(KeptFile file, RowIds.Visitor visitor) throws IOException {
        String path = file.lakePath(topic);
        RowIds.forEach(store, path, Footer.read(store, path, file.bytes()), visitor);
    }

    /** For one offset, no two rows have the same, also without its lowest bit: a product with an odd number loses nothing. */
    private static long hash(int partition, long offset, int index) {
        return ((offset ^ ((long) partition << 47 | (long) index << 16)) << 1) * 0x9e3779b97f4a7c15L;
    }

    void forget(String path) {
        scans.remove(path);
        runs.remove(path);
        Optional.ofNullable(tables.remove(path)).ifPresent(MappedHashTable::close);
    }

    @Override
    public void close() {
        List.copyOf(scans.keySet()).forEach(this::forget);
    }
}

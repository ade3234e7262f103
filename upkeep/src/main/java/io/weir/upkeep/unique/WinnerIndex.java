package io.weir.upkeep.unique;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.store.MappedHashTable;
import io.weir.views.parquet.RowIds;
import io.weir.views.type.Field;
import io.weir.views.type.Unique;
import io.weir.views.unique.SupersededRows;
import io.weir.views.vector.RowVector;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/**
 * Knows each key's winning row, and so which row a new one supersedes. It names rows by their offsets and not by their files, so
 * no merge concerns it. Rows may come twice, and in any order, but with {@code within} they must come in order of ingest time.
 */
final class WinnerIndex implements Closeable {
    private static final int OFFSET_BITS = 48;
    private static final int BATCH_ROWS = 128;

    private final RowEncoder encoder;
    private final int direction;
    private final long withinMicros;

    // After the words of order_by, an entry has these. Up to the row, they compare as rows do.
    private final int timeWord;
    private final int messageWord;
    /** The index, and below it the number of the folder, from 1. So it is 0 only in a new entry. */
    private final int rowWord;
    /** Only with {@code within}: when the key's last row was ingested. */
    private final int seenWord;

    private final MappedHashTable table;
    private final long[] hashes = new long[BATCH_ROWS];
    private final long[] hashRests = new long[BATCH_ROWS];
    private final long[] entry;
    private final List<Folder> folders = new ArrayList<>();
    private final Map<String, Integer> folderNumbers = new HashMap<>();
    private long latestMicros = Long.MIN_VALUE;

    /** For vectors of these columns. */
    WinnerIndex(Unique unique, List<Field> columns) throws IOException {
        this.encoder = new RowEncoder(unique, columns);
        this.direction = unique.keep() == Unique.Keep.LAST ? 1 : -1;
        this.withinMicros = unique.withinMicros();
        this.timeWord = encoder.orderWords();
        this.messageWord = timeWord + 1;
        this.rowWord = timeWord + 2;
        this.seenWord = unique.withinSeconds() == null ? -1 : timeWord + 3;
        this.entry = new long[rowWord + 1];
        this.table = new MappedHashTable(Math.max(rowWord, seenWord) + 1, 0, this::isForgotten);
    }

    long keys() {
        return table.size();
    }

    long bytes() {
        return table.bytes();
    }

    /** The ingest time of the latest row that it has taken. */
    long latestMicros() {
        return latestMicros;
    }

    /** Forgets the keys whose rows are in none of these files, as retention has taken them. */
    void keepOnly(List<KeptFile> files) {
        folders.forEach(folder -> folder.kept = new OffsetSet());
        files.forEach(file -> folders.get(folderNumber(file.folder()) - 1).kept.addAll(file.offsets()));
    }

    /** Until the next call, these stay superseded, even if no row that it is given beats them. It must know their folders. */
    void settle(SupersededRows rows) {
        folders.forEach(folder -> folder.settled = rows.in(folder.name));
    }

    int folderNumber(String folder) {
        return folderNumbers.computeIfAbsent(folder, added -> {
            folders.add(new Folder(added));
            return folders.size();
        });
    }

    /** Adds the rows that are superseded because of these, themselves included, to {@code losers}. */
    void addAll(RowVector rows, IntUnaryOperator folderOfRow, SupersededRows losers) throws IOException {
        for (int first = 0; first < rows.size(); first += BATCH_ROWS) {
            int count = Math.min(BATCH_ROWS, rows.size() - first);
            for (int index = 0; index < count; index++) {
                ByteBuffer hash = encoder.hash(rows, first + index);
                hashes[index] = hash.getLong(0);
                hashRests[index] = hash.getLong(Long.BYTES);
            }
            table.prefetch(hashes, count);
            for (int index = 0; index < count; index++) {
                add(
                        rows,
                        first + index,
                        folderOfRow.applyAsInt(first + index),
                        hashes[index],
                        hashRests[index],
                        losers);
            }
        }
    }

    private void add(RowVector rows, int row, int folder, long hash, long hashRest, SupersededRows losers)
            throws IOException {
        RowIds ids = encoder.ids();
        encoder.order(rows, row, entry);
        entry[timeWord] = encoder.timeMicros(rows, row);
        entry[messageWord] = (long) ids.partition(rows, row) << OFFSET_BITS | ids.offset(rows, row);
        entry[rowWord] = (long) ids.index(rows, row) << Integer.SIZE | folder;
        latestMicros = Math.max(latestMicros, entry[timeWord]);
        RowSet settled = folders.get(folder - 1).settled;
        // A row that deletes is superseded even when it wins.
        if (!settled.isEmpty()
                && settled.contains(ids.partition(rows, row), ids.offset(rows, row), ids.index(rows, row))
                && !encoder.deletes(rows, row)) {
            supersede(entry[messageWord], entry[rowWord], losers);
            prolong(table.find(hash, hashRest));
            return;
        }

        long slot = table.findOrAdd(hash, hashRest);
        boolean contested = table.get(slot, rowWord) != 0 && !isForgotten(table, slot);
        int outcome = contested ? direction * compareWith(slot) : 1;
        if (contested && outcome > 0) {
            supersede(table.get(slot, messageWord), table.get(slot, rowWord), losers);
        }
        if (outcome < 0 || encoder.deletes(rows, row)) {
            supersede(entry[messageWord], entry[rowWord], losers);
        }
        for (int word = 0; outcome > 0 && word < entry.length; word++) {
            table.put(slot, word, entry[word]);
        }
        if (seenWord >= 0) {
            table.put(slot, seenWord, entry[timeWord]);
        }
    }

    private void prolong(long slot) {
        if (seenWord >= 0 && slot != MappedHashTable.ABSENT && !isForgotten(table, slot)) {
            table.put(slot, seenWord, entry[timeWord]);
        }
    }

    private int compareWith(long slot) {
        int order = 0;
        for (int word = 0; order == 0 && word < entry.length; word++) {
            order = Long.compare(entry[word], table.get(slot, word));
        }
        return order;
    }

    private boolean isForgotten(MappedHashTable entries, long slot) {
        long message = entries.get(slot, messageWord);
        return !folderOf(entries.get(slot, rowWord)).kept.contains(partition(message), offset(message))
                || (seenWord >= 0 && latestMicros - entries.get(slot, seenWord) > withinMicros);
    }

    private void supersede(long message, long row, SupersededRows losers) {
        losers.in(folderOf(row).name).add(partition(message), offset(message), (int) (row >>> Integer.SIZE));
    }

    private Folder folderOf(long row) {
        return folders.get((int) row - 1);
    }

    private static int partition(long message) {
        return (int) (message >>> OFFSET_BITS);
    }

    private static long offset(long message) {
        return message & (1L << OFFSET_BITS) - 1;
    }

    @Override
    public void close() {
        table.close();
    }

    private static final class Folder {
        final String name;
        OffsetSet kept = new OffsetSet();
        RowSet settled = new RowSet();

        Folder(String name) {
            this.name = name;
        }
    }
}

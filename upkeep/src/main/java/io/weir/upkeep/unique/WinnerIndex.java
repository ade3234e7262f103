package io.weir.upkeep.unique;

import io.weir.lake.manifest.SegmentRange;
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
import java.util.Arrays;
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
    private final List<String> folders = new ArrayList<>();
    private final Map<String, Integer> folderNumbers = new HashMap<>();
    private long[] firstKept = {};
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

    /** Forgets the keys whose rows retention has taken: those that lie before these offsets, or in another partition. */
    void keepFrom(List<SegmentRange> kept) {
        firstKept =
                new long[kept.stream().mapToInt(SegmentRange::partition).max().orElse(-1) + 1];
        Arrays.fill(firstKept, Long.MAX_VALUE);
        kept.forEach(range -> firstKept[range.partition()] = range.firstOffset());
    }

    int folderNumber(String folder) {
        return folderNumbers.computeIfAbsent(folder, added -> {
            folders.add(added);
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
                long slot = table.findOrAdd(hashes[index], hashRests[index]);
                add(rows, first + index, folderOfRow.applyAsInt(first + index), slot, losers);
            }
        }
    }

    private void add(RowVector rows, int row, int folder, long slot, SupersededRows losers) {
        RowIds ids = encoder.ids();
        encoder.order(rows, row, entry);
        entry[timeWord] = encoder.timeMicros(rows, row);
        entry[messageWord] = (long) ids.partition(rows, row) << OFFSET_BITS | ids.offset(rows, row);
        entry[rowWord] = (long) ids.index(rows, row) << Integer.SIZE | folder;
        latestMicros = Math.max(latestMicros, entry[timeWord]);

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

    private int compareWith(long slot) {
        int order = 0;
        for (int word = 0; order == 0 && word < entry.length; word++) {
            order = Long.compare(entry[word], table.get(slot, word));
        }
        return order;
    }

    private boolean isForgotten(MappedHashTable entries, long slot) {
        long message = entries.get(slot, messageWord);
        return partition(message) >= firstKept.length
                || offset(message) < firstKept[partition(message)]
                || (seenWord >= 0 && latestMicros - entries.get(slot, seenWord) > withinMicros);
    }

    private void supersede(long message, long row, SupersededRows losers) {
        losers.in(folders.get((int) row - 1)).add(partition(message), offset(message), (int) (row >>> Integer.SIZE));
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
}

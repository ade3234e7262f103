package io.weir.views.parquet;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;

/** Finds the distinct values of one column chunk after another, and gives up early where they hardly repeat. */
final class Dictionary {
    private static final int MAX_ENTRIES = 1 << 15;
    private static final int MAX_BYTES = 1 << 20;
    private static final int SAMPLE_VALUES = 2048;
    private static final int MIN_SAMPLE_REPEATS = SAMPLE_VALUES / 32;

    /** Secret, so that no publisher can choose values that collide. The file does not depend on it. */
    private final long seed = ThreadLocalRandom.current().nextLong();

    private final int[] slots = new int[2 * MAX_ENTRIES];
    private final int[] entries = new int[MAX_ENTRIES];
    private final long[] entryKeys = new long[MAX_ENTRIES];
    private final long[] keys = new long[SAMPLE_VALUES];
    private int[] ids = new int[0];
    private int mask;
    private int size;
    private long bytes;

    /** Returns whether a dictionary pays for the first {@code count} rows. If not, the rest of this is void. */
    boolean build(LeafValues values, int[] rows, int count) {
        int limit = Math.min(MAX_ENTRIES, count / 2);
        if (limit == 0) {
            return false;
        }
        if (ids.length < count) {
            ids = new int[count];
        }
        mask = Math.min(slots.length, Integer.highestOneBit(limit) * 4) - 1;
        Arrays.fill(slots, 0, mask + 1, -1);
        size = 0;
        bytes = 0;
        for (int from = 0; from < count; from += SAMPLE_VALUES) {
            if (from == SAMPLE_VALUES && from - size < MIN_SAMPLE_REPEATS) {
                return false;
            }
            int to = Math.min(count, from + SAMPLE_VALUES);
            boolean exact = values.keys(rows, from, to, seed, keys);
            if (!add(values, rows, from, to, limit, exact)) {
                return false;
            }
        }
        return true;
    }

    private boolean add(LeafValues values, int[] rows, int from, int to, int limit, boolean exact) {
        for (int index = from; index < to; index++) {
            long key = keys[index - from];
            int slot = (int) (LeafValues.mix(key ^ seed) >>> 48) & mask;
            int id = slots[slot];
            while (id >= 0 && !(entryKeys[id] == key && (exact || values.equal(entries[id], rows[index])))) {
                slot = (slot + 1) & mask;
                id = slots[slot];
            }
            if (id < 0) {
                bytes += values.plainBytes(rows[index], rows[index] + 1);
                if (size == limit || bytes > MAX_BYTES) {
                    return false;
                }
                id = size++;
                slots[slot] = id;
                entries[id] = rows[index];
                entryKeys[id] = key;
            }
            ids[index] = id;
        }
        return true;
    }

    int size() {
        return size;
    }

    /** For each id, a row that has its value. */
    int[] entries() {
        return entries;
    }

    /** For each of the rows that were given, its id. */
    int[] ids() {
        return ids;
    }
}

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
    private int[] ids = new int[0];
    private int size;

    /** Returns whether a dictionary pays for the first {@code count} rows. If not, the rest of this is void. */
    boolean build(Values values, int[] rows, int count) {
        int limit = Math.min(MAX_ENTRIES, count / 2);
        if (limit == 0) {
            return false;
        }
        if (ids.length < count) {
            ids = new int[count];
        }
        int mask = Math.min(slots.length, Integer.highestOneBit(limit) * 4) - 1;
        Arrays.fill(slots, 0, mask + 1, -1);
        size = 0;
        long bytes = 0;
        for (int index = 0; index < count; index++) {
            if (index == SAMPLE_VALUES && index - size < MIN_SAMPLE_REPEATS) {
                return false;
            }
            int row = rows[index];
            int slot = (int) (values.hash(row, seed) >>> 48) & mask;
            while (slots[slot] >= 0 && !values.equal(entries[slots[slot]], row)) {
                slot = (slot + 1) & mask;
            }
            if (slots[slot] < 0) {
                bytes += values.plainBytes(row, row + 1);
                if (size == limit || bytes > MAX_BYTES) {
                    return false;
                }
                entries[size] = row;
                slots[slot] = size++;
            }
            ids[index] = slots[slot];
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

package io.weir.views.parquet;

import io.weir.views.vector.BytesVector;
import io.weir.views.vector.Vector;
import org.apache.parquet.format.Statistics;

/** The values of a leaf's vector as Parquet stores and orders them. Every row given here is not NULL. */
sealed interface LeafValues permits NumberValues, BinaryValues {
    static LeafValues of(LeafColumn leaf, Vector vector) {
        return vector instanceof BytesVector bytes ? new BinaryValues(leaf, bytes) : new NumberValues(leaf, vector);
    }

    /** About how many bytes a range of rows takes in the plain encoding. */
    long plainBytes(int from, int to);

    /**
     * Fills {@code keys}, from its start, with a number for each of {@code rows[from]} up to {@code rows[to - 1]}. Equal
     * values have equal keys.
     *
     * @return whether no other value can have any of these keys
     */
    boolean keys(int[] rows, int from, int to, long seed, long[] keys);

    boolean equal(int row, int other);

    /** Writes {@code rows[from]} up to {@code rows[to - 1]} in the plain encoding. */
    void writePlain(int[] rows, int from, int to, GrowableBuffer out);

    /** Sets bounds for {@code rows[from]} up to {@code rows[to - 1]}, at least one, where the type has useful ones. */
    void setBounds(int[] rows, int from, int to, Statistics statistics);

    /** Spreads every bit of the input over the high bits of the result. */
    static long mix(long value) {
        long product = value * 0x9E3779B97F4A7C15L;
        return (product ^ (product >>> 32)) * 0xD6E8FEB86659FD93L;
    }
}

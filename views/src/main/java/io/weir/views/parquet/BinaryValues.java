package io.weir.views.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.LittleEndian;
import io.weir.views.type.Type;
import io.weir.views.vector.BytesVector;
import java.util.Arrays;
import org.apache.parquet.format.Statistics;

/** Strings, bytes, and decimals of more than 18 digits. */
final class BinaryValues implements LeafValues {
    private static final int MAX_BOUND_BYTES = 64;

    private final BytesVector vector;
    private final byte[] bytes;
    private final Type type;
    /** How many of a decimal's 16 bytes the file keeps, or 0 if this is no decimal. */
    private final int decimalBytes;

    BinaryValues(LeafColumn leaf, BytesVector vector) {
        this.vector = vector;
        this.bytes = vector.bytes();
        this.type = leaf.type();
        this.decimalBytes = leaf.element().getType_length();
    }

    @Override
    public long plainBytes(int from, int to) {
        return (long) (to - from) * Integer.BYTES + vector.start(to) - vector.start(from);
    }

    @Override
    public boolean keys(int[] rows, int from, int to, long seed, long[] keys) {
        long signs = 0;
        for (int index = from; index < to; index++) {
            int start = vector.start(rows[index]);
            int length = end(rows[index]) - start;
            // A short value, with its length, is its own key. A hash has the sign bit set.
            long key = length < Long.BYTES
                    ? LittleEndian.readUpToLong(bytes, start, length) | (long) length << 56
                    : hash(start, length, seed) | Long.MIN_VALUE;
            keys[index - from] = key;
            signs |= key;
        }
        return signs >= 0;
    }

    private long hash(int start, int length, long seed) {
        long hash = seed + length;
        int last = start + length - Long.BYTES;
        for (int at = start; at < last; at += Long.BYTES) {
            hash = LeafValues.mix(hash ^ LittleEndian.readLong(bytes, at));
        }
        return LeafValues.mix(hash ^ LittleEndian.readLong(bytes, last));
    }

    /** A number that orders values as their first seven bytes do. */
    private long rank(int row) {
        long rank = Long.reverseBytes(
                LittleEndian.readUpToLong(bytes, vector.start(row), Math.min(Long.BYTES - 1, vector.length(row))));
        return decimalBytes > 0 ? rank : rank ^ Long.MIN_VALUE;
    }

    @Override
    public boolean equal(int row, int other) {
        int start = vector.start(row);
        int otherStart = vector.start(other);
        int last = end(row) - start - Long.BYTES;
        if (last != end(other) - otherStart - Long.BYTES) {
            return false;
        }
        if (last < 0 || last > 2 * Long.BYTES) {
            return Arrays.equals(bytes, start, end(row), bytes, otherStart, end(other));
        }
        // Three words that overlap cover it, with no branch on its length.
        return (difference(start, otherStart)
                        | difference(start + last / 2, otherStart + last / 2)
                        | difference(start + last, otherStart + last))
                == 0;
    }

    private long difference(int at, int other) {
        return LittleEndian.readLong(bytes, at) ^ LittleEndian.readLong(bytes, other);
    }

    @Override
    public void writePlain(int[] rows, int from, int to, GrowableBuffer out) {
        for (int index = from; index < to; index++) {
            int row = rows[index];
            if (decimalBytes > 0) {
                out.write(bytes, end(row) - decimalBytes, decimalBytes);
            } else {
                out.writeInt(vector.length(row));
                out.write(bytes, vector.start(row), vector.length(row));
            }
        }
    }

    @Override
    public void setBounds(int[] rows, int from, int to, Statistics statistics) {
        if (type == Type.Scalar.JSON) {
            return;
        }
        int min = rows[from];
        int max = min;
        long minRank = rank(min);
        long maxRank = minRank;
        for (int index = from + 1; index < to; index++) {
            long rank = rank(rows[index]);
            if (rank <= minRank && compare(rows[index], min) < 0) {
                min = rows[index];
                minRank = rank;
            } else if (rank >= maxRank && compare(rows[index], max) > 0) {
                max = rows[index];
                maxRank = rank;
            }
        }
        byte[] upper = prefix(max);
        boolean cut = vector.length(max) > MAX_BOUND_BYTES;
        if (cut) {
            upper = above(upper);
            if (upper.length == 0) {
                return;
            }
        }
        statistics.setMin_value(prefix(min)).setIs_min_value_exact(vector.length(min) <= MAX_BOUND_BYTES);
        statistics.setMax_value(upper).setIs_max_value_exact(!cut);
    }

    private int compare(int row, int other) {
        int start = vector.start(row);
        int otherStart = vector.start(other);
        if (decimalBytes > 0 && bytes[start] != bytes[otherStart]) {
            return Byte.compare(bytes[start], bytes[otherStart]);
        }
        return Arrays.compareUnsigned(bytes, start, end(row), bytes, otherStart, end(other));
    }

    /** As much of a value as a bound may hold. A string is cut between characters. */
    private byte[] prefix(int row) {
        if (decimalBytes > 0) {
            return Arrays.copyOfRange(bytes, end(row) - decimalBytes, end(row));
        }
        int start = vector.start(row);
        int end = start + Math.min(vector.length(row), MAX_BOUND_BYTES);
        while (type == Type.Scalar.STRING && end > start && end < end(row) && (bytes[end] & 0xC0) == 0x80) {
            end--;
        }
        return Arrays.copyOfRange(bytes, start, end);
    }

    /** A value that sorts after all that begin with the prefix, or an empty one if there is none so short. */
    private byte[] above(byte[] prefix) {
        if (type == Type.Scalar.STRING) {
            int[] characters = new String(prefix, UTF_8).codePoints().toArray();
            for (int last = characters.length - 1; last >= 0; last--) {
                int next = ++characters[last];
                if (next <= Character.MAX_CODE_POINT && next != Character.MIN_SURROGATE) {
                    return new String(characters, 0, last + 1).getBytes(UTF_8);
                }
            }
        } else {
            for (int last = prefix.length - 1; last >= 0; last--) {
                if (++prefix[last] != 0) {
                    return Arrays.copyOf(prefix, last + 1);
                }
            }
        }
        return new byte[0];
    }

    private int end(int row) {
        return vector.start(row + 1);
    }
}

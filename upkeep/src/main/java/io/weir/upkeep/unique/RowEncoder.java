package io.weir.upkeep.unique;

import io.weir.lake.store.Sha256;
import io.weir.views.parquet.RowIds;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.type.Unique;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.DoubleVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import java.nio.ByteBuffer;
import java.security.DigestException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;

/** Turns a row into the fixed number of longs that a {@link WinnerIndex} keeps of it. One thread uses it. */
final class RowEncoder {
    private static final int TEXT_WORDS = (Unique.MAX_ORDER_TEXT_BYTES + 1) / Long.BYTES;

    private final int[] key;
    private final int order;
    private final int orderWords;
    private final boolean orderIsText;
    private final boolean nullable;
    private final long nullRank;
    private final int delete;
    private final int time;
    private final RowIds ids;
    private final MessageDigest digest = Sha256.digest();
    private final ByteBuffer scratch = ByteBuffer.allocate(TEXT_WORDS * Long.BYTES);

    /** For vectors of these columns. */
    RowEncoder(Unique unique, List<Field> columns) {
        List<String> names = columns.stream().map(Field::name).toList();
        this.key = unique.by().stream().mapToInt(names::indexOf).toArray();
        this.order = unique.orderBy() == null ? -1 : names.indexOf(unique.orderBy());
        Type type = order < 0 ? null : columns.get(order).type();
        this.orderIsText = type == Type.Scalar.STRING;
        this.orderWords = type == null ? 0 : orderIsText ? TEXT_WORDS : Vector.of(type) instanceof BytesVector ? 2 : 1;
        this.nullable = order >= 0 && !columns.get(order).required();
        this.nullRank = unique.keep() == Unique.Keep.LAST ? -1 : 1;
        this.delete = unique.deleteWhen() == null ? -1 : names.indexOf(Unique.DELETE);
        this.time = columns.indexOf(Table.INGESTED_AT);
        this.ids = new RowIds(columns);
    }

    /** How many longs {@link #order} writes. */
    int orderWords() {
        return orderWords + (nullable ? 1 : 0);
    }

    /** The key's SHA-256, until the next call. No publisher can make two keys share its first 128 bits. */
    ByteBuffer hash(RowVector rows, int row) {
        for (int column : key) {
            if (rows.field(column) instanceof BytesVector bytes) {
                digest.update(scratch.putInt(0, bytes.length(row)).array(), 0, Integer.BYTES);
                digest.update(bytes.bytes(), bytes.start(row), bytes.length(row));
            } else {
                digest.update(
                        scratch.putLong(0, ((LongVector) rows.field(column)).get(row))
                                .array(),
                        0,
                        Long.BYTES);
            }
        }
        try {
            digest.digest(scratch.array(), 0, scratch.capacity());
        } catch (DigestException e) {
            throw new AssertionError("the buffer is larger than a digest", e);
        }
        return scratch;
    }

    /** Writes longs that compare, one after another, as the values of {@code order_by} do. */
    void order(RowVector rows, int row, long[] out) {
        if (order < 0) {
            return;
        }
        Vector values = rows.field(order);
        int first = nullable ? 1 : 0;
        Arrays.fill(out, 0, orderWords(), 0);
        if (values.isNull(row)) {
            out[0] = nullRank;
        } else if (values instanceof LongVector longs) {
            out[first] = longs.get(row);
        } else if (values instanceof DoubleVector doubles) {
            // Adding zero makes -0.0 the same as 0.0, as it is to SQL.
            long bits = Double.doubleToLongBits(doubles.get(row) + 0.0);
            out[first] = bits < 0 ? bits ^ Long.MAX_VALUE : bits;
        } else {
            BytesVector bytes = (BytesVector) values;
            Arrays.fill(scratch.array(), (byte) 0);
            scratch.put(0, bytes.bytes(), bytes.start(row), bytes.length(row))
                    .put(Unique.MAX_ORDER_TEXT_BYTES, (byte) bytes.length(row));
            for (int word = 0; word < orderWords; word++) {
                // Only the start of a decimal has a sign.
                out[first + word] = scratch.getLong(word * Long.BYTES) ^ (orderIsText || word > 0 ? Long.MIN_VALUE : 0);
            }
        }
    }

    long timeMicros(RowVector rows, int row) {
        return ((LongVector) rows.field(time)).get(row);
    }

    boolean deletes(RowVector rows, int row) {
        return delete >= 0 && !rows.field(delete).isNull(row) && ((LongVector) rows.field(delete)).get(row) != 0;
    }

    RowIds ids() {
        return ids;
    }
}

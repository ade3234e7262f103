package io.weir.views.parquet;

import io.weir.views.vector.DoubleVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.Vector;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;

/** Booleans, and whatever Parquet keeps in four or eight bytes. */
final class NumberValues implements LeafValues {
    private final Vector vector;
    private final Type type;

    NumberValues(LeafColumn leaf, Vector vector) {
        this.vector = vector;
        this.type = leaf.element().getType();
    }

    @Override
    public long plainBytes(int from, int to) {
        return (long) (to - from) * (isWide() ? Long.BYTES : Integer.BYTES);
    }

    @Override
    public boolean keys(int[] rows, int from, int to, long seed, long[] keys) {
        for (int index = from; index < to; index++) {
            keys[index - from] = bits(rows[index]);
        }
        return true;
    }

    @Override
    public boolean equal(int row, int other) {
        return bits(row) == bits(other);
    }

    @Override
    public void writePlain(int[] rows, int from, int to, GrowableBuffer out) {
        if (type != Type.BOOLEAN) {
            for (int index = from; index < to; index++) {
                write(bits(rows[index]), out);
            }
            return;
        }
        for (int index = from; index < to; index += Byte.SIZE) {
            int packed = 0;
            for (int bit = 0; bit < Math.min(Byte.SIZE, to - index); bit++) {
                packed |= (int) bits(rows[index + bit]) << bit;
            }
            out.write(packed);
        }
    }

    @Override
    public void setBounds(int[] rows, int from, int to, Statistics statistics) {
        if (vector instanceof LongVector longs) {
            long min = Long.MAX_VALUE;
            long max = Long.MIN_VALUE;
            for (int index = from; index < to; index++) {
                min = Math.min(min, longs.get(rows[index]));
                max = Math.max(max, longs.get(rows[index]));
            }
            statistics.setMin_value(plain(min)).setMax_value(plain(max));
            return;
        }
        DoubleVector doubles = (DoubleVector) vector;
        double min = Double.POSITIVE_INFINITY;
        double max = Double.NEGATIVE_INFINITY;
        for (int index = from; index < to; index++) {
            min = Math.min(min, doubles.get(rows[index]));
            max = Math.max(max, doubles.get(rows[index]));
        }
        // Engines order NaN in different ways, so a chunk that has one gets no bounds. Bounds cover both zeros.
        if (!Double.isNaN(min)) {
            statistics.setMin_value(plain(bitsOf(min == 0 ? -0.0 : min)));
            statistics.setMax_value(plain(bitsOf(max == 0 ? 0.0 : max)));
        }
    }

    private long bits(int row) {
        return vector instanceof LongVector longs ? longs.get(row) : bitsOf(((DoubleVector) vector).get(row));
    }

    private long bitsOf(double value) {
        return isWide() ? Double.doubleToRawLongBits(value) : Float.floatToRawIntBits((float) value);
    }

    private boolean isWide() {
        return type == Type.INT64 || type == Type.DOUBLE;
    }

    private void write(long bits, GrowableBuffer out) {
        if (isWide()) {
            out.writeLong(bits);
        } else {
            out.writeInt((int) bits);
        }
    }

    private byte[] plain(long bits) {
        GrowableBuffer out = new GrowableBuffer();
        write(bits, out);
        return type == Type.BOOLEAN ? new byte[] {(byte) bits} : out.copy();
    }
}

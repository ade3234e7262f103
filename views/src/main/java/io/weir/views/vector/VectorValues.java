package io.weir.views.vector;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A vector's values as objects, for where speed matters less: Boolean, Long, Double, BigDecimal, String (JSON too),
 * ByteBuffer, LocalDate, LocalTime, Instant, List, and Map (rows too).
 */
public final class VectorValues {
    private static final int DECIMAL_BYTES = 16;

    private VectorValues() {}

    public static @Nullable Object get(Type type, Vector vector, int row) {
        if (vector.isNull(row)) {
            return null;
        }
        if (type instanceof Type.Scalar scalar) {
            return scalar(scalar, vector, row);
        }
        if (type instanceof Type.Decimal decimal) {
            return vector instanceof BytesVector wide
                    ? new BigDecimal(new BigInteger(wide.bytes(), wide.start(row), DECIMAL_BYTES), decimal.scale())
                    : BigDecimal.valueOf(((LongVector) vector).get(row), decimal.scale());
        }
        if (type instanceof Type.ListOf listType) {
            ListVector list = (ListVector) vector;
            List<@Nullable Object> items = new ArrayList<>();
            for (int item = list.start(row); item < list.end(row); item++) {
                items.add(get(listType.element().type(), list.elements(), item));
            }
            return items;
        }
        Map<Object, @Nullable Object> entries = new LinkedHashMap<>();
        if (type instanceof Type.MapOf map) {
            ListVector list = (ListVector) vector;
            RowVector pairs = (RowVector) list.elements();
            for (int item = list.start(row); item < list.end(row); item++) {
                entries.put(
                        scalar(Type.Scalar.STRING, pairs.field(0), item),
                        get(map.value().type(), pairs.field(1), item));
            }
        } else {
            List<Field> fields = ((Type.Row) type).fields();
            for (int index = 0; index < fields.size(); index++) {
                entries.put(
                        fields.get(index).name(),
                        get(fields.get(index).type(), ((RowVector) vector).field(index), row));
            }
        }
        return entries;
    }

    /** Adds a value of a type without parts. It must be in the type's range, and a decimal at the type's scale. */
    public static void append(Type type, Object value, Vector out) {
        if (out instanceof DoubleVector doubles) {
            doubles.add((Double) value);
        } else if (out instanceof LongVector longs) {
            longs.add(toLong(value));
        } else {
            byte[] bytes = type instanceof Type.Decimal ? wide((BigDecimal) value) : bytes(value);
            ((BytesVector) out).add(bytes, 0, bytes.length);
        }
    }

    /** Of a ByteBuffer, or of a String in UTF-8. */
    public static byte[] bytes(Object value) {
        return value instanceof ByteBuffer buffer ? buffer.array() : ((String) value).getBytes(UTF_8);
    }

    private static Object scalar(Type.Scalar type, Vector vector, int row) {
        if (vector instanceof BytesVector text) {
            int start = text.start(row);
            return type == Type.Scalar.BYTES
                    ? ByteBuffer.wrap(Arrays.copyOfRange(text.bytes(), start, start + text.length(row)))
                    : new String(text.bytes(), start, text.length(row), UTF_8);
        }
        if (vector instanceof DoubleVector doubles) {
            // By way of its digits, so that the float 0.1 is the double 0.1.
            return type == Type.Scalar.FLOAT
                    ? Double.parseDouble(Float.toString((float) doubles.get(row)))
                    : doubles.get(row);
        }
        long value = ((LongVector) vector).get(row);
        return switch (type) {
            case BOOLEAN -> value != 0;
            case DATE -> LocalDate.ofEpochDay(value);
            case TIME -> LocalTime.ofNanoOfDay(value * 1000);
            case TIMESTAMP -> Instant.EPOCH.plus(value, ChronoUnit.MICROS);
            default -> value;
        };
    }

    private static long toLong(Object value) {
        if (value instanceof Boolean truth) {
            return truth ? 1 : 0;
        }
        if (value instanceof BigDecimal decimal) {
            return decimal.unscaledValue().longValueExact();
        }
        if (value instanceof LocalDate date) {
            return date.toEpochDay();
        }
        if (value instanceof LocalTime time) {
            return time.toNanoOfDay() / 1000;
        }
        if (value instanceof Instant instant) {
            return instant.getEpochSecond() * 1_000_000 + instant.getNano() / 1000;
        }
        return (Long) value;
    }

    private static byte[] wide(BigDecimal value) {
        byte[] shortest = value.unscaledValue().toByteArray();
        byte[] wide = new byte[DECIMAL_BYTES];
        Arrays.fill(wide, (byte) (value.signum() < 0 ? -1 : 0));
        System.arraycopy(shortest, 0, wide, DECIMAL_BYTES - shortest.length, shortest.length);
        return wide;
    }
}

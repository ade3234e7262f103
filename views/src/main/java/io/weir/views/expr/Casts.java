package io.weir.views.expr;

import static io.weir.views.expr.ExprType.BOOL;
import static io.weir.views.expr.ExprType.BYTES;
import static io.weir.views.expr.ExprType.DATE;
import static io.weir.views.expr.ExprType.DECIMAL;
import static io.weir.views.expr.ExprType.DOUBLE;
import static io.weir.views.expr.ExprType.INT;
import static io.weir.views.expr.ExprType.JSON;
import static io.weir.views.expr.ExprType.STRING;
import static io.weir.views.expr.ExprType.TIME;
import static io.weir.views.expr.ExprType.TIMESTAMP;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weir.views.convert.Conversion;
import io.weir.views.convert.ScalarConverter;
import io.weir.views.json.JsonKind;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.vector.Vector;
import io.weir.views.vector.VectorValues;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;

/** The functions named after types. From a string, they follow the rules that a column does. */
final class Casts {
    private static final int LONGEST_DECIMAL = 100;

    private Casts() {}

    static void addTo(Functions all) {
        all.add("int", INT, a -> a.whole(0), INT);
        all.add("int", INT, a -> a.decimal(0).toBigInteger().longValueExact(), DECIMAL);
        all.add("int", INT, a -> whole(a.real(0)), DOUBLE);
        all.add("int", INT, a -> parse(Type.Scalar.LONG, a.text(0)), STRING);
        all.add("int", INT, a -> a.get(0, Instant.class).getEpochSecond(), TIMESTAMP);
        all.add("decimal", DECIMAL, a -> a.decimal(0), DECIMAL);
        all.add("decimal", DECIMAL, a -> decimal(Double.toString(a.real(0))), DOUBLE);
        all.add("decimal", DECIMAL, a -> decimal(a.text(0).strip()), STRING);
        all.add("double", DOUBLE, a -> a.real(0), DOUBLE);
        all.add("double", DOUBLE, a -> parse(Type.Scalar.DOUBLE, a.text(0)), STRING);
        all.add("bool", BOOL, a -> a.values()[0], BOOL);
        all.add("bool", BOOL, a -> parse(Type.Scalar.BOOLEAN, a.text(0)), STRING);
        all.add("bytes", BYTES, a -> ByteBuffer.wrap(a.text(0).getBytes(UTF_8)), STRING);
        all.add("date", DATE, a -> parse(Type.Scalar.DATE, a.text(0)), STRING);
        all.add("time", TIME, a -> parse(Type.Scalar.TIME, a.text(0)), STRING);
        all.add("timestamp", TIMESTAMP, a -> parse(Type.Scalar.TIMESTAMP, a.text(0)), STRING);
        all.add("timestamp", TIMESTAMP, a -> Instant.ofEpochSecond(a.whole(0)), INT);
        all.add(
                "timestamp",
                TIMESTAMP,
                a -> a.get(0, LocalDate.class).atStartOfDay().toInstant(ZoneOffset.UTC),
                DATE);
        for (ExprType type : List.of(STRING, BOOL, INT, DECIMAL, DOUBLE, DATE, TIME, TIMESTAMP, JSON, BYTES)) {
            all.add("string", STRING, a -> text(a.values()[0]), type);
        }
    }

    static Object parse(Type.Scalar type, String text) {
        Vector value = Vector.of(type);
        new ScalarConverter(new Field(0, "", type, true), Conversion.PLAIN)
                .append(JsonKind.STRING, new Slice().set(text), value);
        return requireNonNull(VectorValues.get(type, value, 0));
    }

    /** Bounded in digits and exponent, as adding 1 to 1e999999999 would take a gigabyte. */
    static BigDecimal decimal(String text) {
        if (text.length() <= LONGEST_DECIMAL && text.matches("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,3})?")) {
            return new BigDecimal(text);
        }
        throw new MismatchException("expected decimal, found \"" + MismatchException.excerpt(text) + "\"");
    }

    private static long whole(double value) {
        if (value >= -0x1p63 && value < 0x1p63) {
            return (long) value;
        }
        throw new MismatchException(value + " is out of range for long");
    }

    private static String text(Object value) {
        if (value instanceof ByteBuffer bytes) {
            Slice text = new Slice().set(bytes.array(), 0, bytes.capacity());
            if (!text.isUtf8()) {
                throw new MismatchException("the bytes are not UTF-8");
            }
            return text.toString();
        }
        if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        }
        return value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
    }
}

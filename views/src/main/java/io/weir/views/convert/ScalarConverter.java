package io.weir.views.convert;

import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.DoubleVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.Vector;
import io.weir.views.vector.VectorValues;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts to the types without parts. It takes what has one clear meaning, and refuses to lose or invent any. */
public final class ScalarConverter extends Converter {
    private final Type type;
    private final RoundingMode rounding;
    private final @Nullable TimeReader times;
    private final FastScalarConverter fastPath;
    private final NumberText number = new NumberText();

    public ScalarConverter(Field field, Conversion conversion) {
        super(field);
        type = field.type();
        rounding = conversion.rounding();
        fastPath = new FastScalarConverter(type, conversion);
        times = isTime(type) ? new TimeReader((Type.Scalar) type, conversion.formats(), conversion.zone()) : null;
    }

    public static boolean isTime(Type type) {
        return type == Type.Scalar.TIMESTAMP || type == Type.Scalar.DATE || type == Type.Scalar.TIME;
    }

    @Override
    public void append(JsonIndex jsonIndex, int token, Vector out) {
        if (token == JsonIndex.MISSING || !fastPath.append(jsonIndex, token, out)) {
            super.append(jsonIndex, token, out);
        }
    }

    @Override
    void appendValue(JsonIndex jsonIndex, int token, JsonKind kind, Vector out) {
        append(kind, type == Type.Scalar.JSON ? jsonIndex.json(token) : jsonIndex.text(token), out);
        fastPath.learn(jsonIndex, token, out);
    }

    /** Adds a value that is not null, from a string's content or any other value's JSON. */
    public void append(JsonKind kind, Slice text, Vector out) {
        if (type == Type.Scalar.JSON
                || (type == Type.Scalar.STRING && kind != JsonKind.ARRAY && kind != JsonKind.OBJECT)) {
            ((BytesVector) out).add(text.bytes(), text.start(), text.length());
        } else if (times != null) {
            ((LongVector) out).add(times.read(kind, text));
        } else if (type == Type.Scalar.LONG || type == Type.Scalar.INT) {
            ((LongVector) out).add(integer(kind, text));
        } else if (type == Type.Scalar.DOUBLE || type == Type.Scalar.FLOAT) {
            ((DoubleVector) out).add(floating(kind, text));
        } else if (type == Type.Scalar.BOOLEAN) {
            ((LongVector) out).add(bool(kind, text));
        } else if (type instanceof Type.Decimal decimal) {
            appendDecimal(decimal, kind, text, out);
        } else if (type == Type.Scalar.BYTES && kind == JsonKind.STRING) {
            byte[] bytes = base64(text);
            ((BytesVector) out).add(bytes, 0, bytes.length);
        } else {
            throw unexpected(kind, text);
        }
    }

    private boolean readNumber(JsonKind kind, Slice text) {
        return number.read(kind == JsonKind.STRING ? text.trim() : text);
    }

    private long integer(JsonKind kind, Slice text) {
        if (!readNumber(kind, text) || !number.isExactAt(0)) {
            throw unexpected(kind, text);
        }
        try {
            long value = number.toLong(text, 0, RoundingMode.UNNECESSARY);
            return type == Type.Scalar.INT ? Math.toIntExact(value) : value;
        } catch (ArithmeticException e) {
            throw outOfRange(text);
        }
    }

    private double floating(JsonKind kind, Slice text) {
        if (readNumber(kind, text)) {
            double value = type == Type.Scalar.FLOAT ? number.toFloat(text) : number.toDouble(text);
            if (Double.isInfinite(value) || (value == 0 && !number.isZero())) {
                throw outOfRange(text);
            }
            return value;
        }
        if (text.equalsIgnoreCase("nan")) {
            return Double.NaN;
        }
        for (String word : List.of("infinity", "+infinity", "-infinity", "inf", "+inf", "-inf")) {
            if (text.equalsIgnoreCase(word)) {
                return word.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
            }
        }
        throw unexpected(kind, text);
    }

    private long bool(JsonKind kind, Slice text) {
        if (kind == JsonKind.BOOLEAN) {
            return text.bytes()[text.start()] == 't' ? 1 : 0;
        }
        if (text.trim().equalsIgnoreCase("true") || text.equalsIgnoreCase("1") || text.equalsIgnoreCase("1.0")) {
            return 1;
        }
        if (text.equalsIgnoreCase("false") || text.equalsIgnoreCase("0") || text.equalsIgnoreCase("0.0")) {
            return 0;
        }
        throw unexpected(kind, text);
    }

    private void appendDecimal(Type.Decimal decimal, JsonKind kind, Slice text, Vector out) {
        if (!readNumber(kind, text)) {
            throw unexpected(kind, text);
        }
        if (rounding == RoundingMode.UNNECESSARY && !number.isExactAt(decimal.scale())) {
            throw new MismatchException(text.excerpt() + " has more decimal places than " + TypeText.of(type)
                    + ", and the column has no round");
        }
        try {
            if (decimal.fitsLong()) {
                long unscaled = number.toLong(text, decimal.scale(), rounding);
                if (Math.absExact(unscaled) >= NumberText.powerOfTen(decimal.precision())) {
                    throw outOfRange(text);
                }
                ((LongVector) out).add(unscaled);
            } else {
                BigDecimal value = number.toDecimal(text, decimal.scale(), rounding);
                if (value.precision() > decimal.precision()) {
                    throw outOfRange(text);
                }
                VectorValues.append(type, value, out);
            }
        } catch (ArithmeticException e) {
            throw outOfRange(text);
        }
    }

    private static byte[] base64(Slice text) {
        // MIME breaks its lines, and the alphabet for URLs has two other characters.
        String encoded = text.toString().replace("\r", "").replace("\n", "");
        boolean forUrls = encoded.contains("-") || encoded.contains("_");
        try {
            return (forUrls ? Base64.getUrlDecoder() : Base64.getDecoder()).decode(encoded);
        } catch (IllegalArgumentException e) {
            throw new MismatchException("expected bytes in base64, found " + describe(JsonKind.STRING, text));
        }
    }

    private MismatchException outOfRange(Slice text) {
        return new MismatchException(text.excerpt() + " is out of range for " + TypeText.of(type));
    }
}

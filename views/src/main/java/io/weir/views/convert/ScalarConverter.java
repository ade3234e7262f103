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
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts to the types without parts. It takes what has one clear meaning, and refuses to lose or invent any. */
public final class ScalarConverter extends Converter {
    private final Type type;
    private final RoundingMode rounding;
    private final @Nullable TimeReader times;
    private final List<String> bytesFormats;
    private final List<NumberFormat> numberFormats;
    private final boolean unscaled;
    private final FastScalarConverter fastPath;
    private final NumberText number = new NumberText();

    public ScalarConverter(Field field, Conversion conversion) {
        super(field);
        type = field.type();
        rounding = conversion.rounding();
        fastPath = new FastScalarConverter(type, conversion);
        times = FormatFamily.TIME.suits(type) ? new TimeReader((Type.Scalar) type, conversion) : null;
        bytesFormats = conversion.formatsFor(FormatFamily.BYTES);
        numberFormats = conversion.formatsFor(FormatFamily.NUMBER).stream()
                .map(NumberFormat::new)
                .toList();
        unscaled = conversion.formats().contains(FormatFamily.UNSCALED_BASE64);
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
            if (unscaled) {
                appendUnscaled(decimal, kind, text, out);
            } else {
                appendDecimal(decimal, kind, text, out);
            }
        } else if (type == Type.Scalar.BYTES && kind == JsonKind.STRING) {
            byte[] bytes = BinaryText.read(bytesFormats, text);
            ((BytesVector) out).add(bytes, 0, bytes.length);
        } else {
            throw unexpected(kind, text);
        }
    }

    /** Leaves the number in the slice as JSON would have it. */
    private boolean readNumber(JsonKind kind, Slice text) {
        if (kind != JsonKind.STRING || numberFormats.isEmpty()) {
            return number.read(kind == JsonKind.STRING ? text.trim() : text);
        }
        String written = text.toString();
        Optional<String> plain = numberFormats.stream()
                .flatMap(format -> format.plain(written).stream())
                .findFirst();
        return plain.isPresent() && number.read(text.set(plain.get()));
    }

    private MismatchException notANumber(JsonKind kind, Slice text) {
        String reason = unexpected(kind, text).reason();
        String written = kind == JsonKind.STRING ? text.toString() : "";
        if (!numberFormats.isEmpty()) {
            return new MismatchException(reason + "; the column's format is " + examples(numberFormats.stream()));
        }
        String fitting = examples(NumberFormat.COMMON.stream()
                .filter(format -> format.plain(written).isPresent()));
        return new MismatchException(reason
                + (fitting.isEmpty()
                        ? ""
                        : "; a number with separators needs the column's format, such as format: " + fitting));
    }

    private static String examples(Stream<NumberFormat> formats) {
        return formats.limit(2).map(format -> '"' + format.example() + '"').collect(Collectors.joining(" or "));
    }

    private long integer(JsonKind kind, Slice text) {
        if (!readNumber(kind, text)) {
            throw notANumber(kind, text);
        }
        if (!number.isExactAt(0)) {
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
        throw notANumber(kind, text);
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
            throw notANumber(kind, text);
        }
        if (rounding == RoundingMode.UNNECESSARY && !number.isExactAt(decimal.scale())) {
            throw new MismatchException(text.excerpt() + " has more decimal places than " + TypeText.of(type)
                    + ", and the column has no round");
        }
        try {
            if (decimal.fitsLong()) {
                long digits = number.toLong(text, decimal.scale(), rounding);
                if (Math.absExact(digits) >= NumberText.powerOfTen(decimal.precision())) {
                    throw outOfRange(text);
                }
                ((LongVector) out).add(digits);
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

    private void appendUnscaled(Type.Decimal decimal, JsonKind kind, Slice text, Vector out) {
        if (kind != JsonKind.STRING || text.trim().length() == 0) {
            throw new MismatchException(
                    "expected a decimal in the format unscaled_base64, found " + describe(kind, text));
        }
        BigInteger digits = new BigInteger(BinaryText.base64(text));
        if (digits.abs().compareTo(BigInteger.TEN.pow(decimal.precision())) >= 0) {
            throw outOfRange(text);
        }
        VectorValues.append(type, new BigDecimal(digits, decimal.scale()), out);
    }

    private MismatchException outOfRange(Slice text) {
        return new MismatchException(text.excerpt() + " is out of range for " + TypeText.of(type));
    }
}

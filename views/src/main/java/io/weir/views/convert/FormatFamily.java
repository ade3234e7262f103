package io.weir.views.convert;

import io.weir.views.type.Type;
import io.weir.views.yaml.Spelling;
import java.util.List;
import java.util.stream.Stream;

/** What a {@code format} is for. A column of a nested type may have formats of several families. */
public enum FormatFamily {
    TIME("a date, time or timestamp"),
    BYTES("bytes"),
    NUMBER("a number"),
    UNSCALED("a decimal");

    public static final String HEX = "hex";
    public static final String UNSCALED_BASE64 = "unscaled_base64";
    private static final List<String> OF_BYTES = List.of(HEX, "base64");

    private final String what;

    FormatFamily(String what) {
        this.what = what;
    }

    public static FormatFamily of(String format) {
        if (OF_BYTES.contains(format)) {
            return BYTES;
        }
        return format.equals(UNSCALED_BASE64) ? UNSCALED : NumberFormat.isOne(format) ? NUMBER : TIME;
    }

    /** Throws {@link IllegalArgumentException} for the user, unless the format is for one of these types. */
    public static FormatFamily check(String format, List<Type> types) {
        FormatFamily family = of(format);
        if (types.stream().anyMatch(family::suits)) {
            return family;
        }
        List<String> fitting = Stream.of(values())
                .filter(other -> types.stream().anyMatch(other::suits))
                .flatMap(FormatFamily::examples)
                .toList();
        throw new IllegalArgumentException(
                fitting.isEmpty()
                        ? "only a date, time, timestamp, number or bytes has one"
                        : "\"" + format + "\" would be for " + family.what + Spelling.hint(format, fitting));
    }

    boolean suits(Type type) {
        return switch (this) {
            case TIME -> type == Type.Scalar.TIMESTAMP || type == Type.Scalar.DATE || type == Type.Scalar.TIME;
            case BYTES -> type == Type.Scalar.BYTES;
            case NUMBER ->
                type instanceof Type.Decimal
                        || List.<Type>of(Type.Scalar.INT, Type.Scalar.LONG, Type.Scalar.FLOAT, Type.Scalar.DOUBLE)
                                .contains(type);
            case UNSCALED -> type instanceof Type.Decimal;
        };
    }

    private Stream<String> examples() {
        return switch (this) {
            case TIME -> TimeReader.NAMES.stream();
            case BYTES -> OF_BYTES.stream();
            case NUMBER -> NumberFormat.COMMON.stream().map(number -> '"' + number.example() + '"');
            case UNSCALED -> Stream.of(UNSCALED_BASE64);
        };
    }
}

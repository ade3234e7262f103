package io.weir.views.infer;

import io.weir.views.convert.CommonFormat;
import io.weir.views.convert.Conversion;
import io.weir.views.convert.NumberFormat;
import io.weir.views.convert.ScalarConverter;
import io.weir.views.json.JsonKind;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.vector.Vector;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The ways of reading that fit all the strings that a sample had at one place. */
final class ObservedText {
    private static final int LONGEST_TEXT = 60;
    private static final int MAX_PRECISION = 38;

    /** With a leading zero or sign it is a code or a telephone number. */
    private static final Pattern CODE = Pattern.compile("-?0\\d|\\+");

    private final List<Type.Scalar> isoTypes =
            new ArrayList<>(List.of(Type.Scalar.DATE, Type.Scalar.TIMESTAMP, Type.Scalar.TIME));
    private final List<CommonFormat> times = new ArrayList<>(CommonFormat.ALL);
    private final List<NumberFormat> numbers = new ArrayList<>(NumberFormat.COMMON);
    private final Map<String, ScalarConverter> converters = new HashMap<>();
    private final Map<NumberFormat, Integer> scales = new HashMap<>();
    private int longest;
    private boolean anySeparator;
    private boolean anyPoint;

    void add(String text) {
        longest = Math.max(longest, text.length());
        // A date column also takes midnight, but the next message's time would then be rejected.
        isoTypes.removeIf(type ->
                (type == Type.Scalar.DATE && text.length() > "yyyy-mm-dd".length()) || !reads(type, "iso8601", text));
        times.removeIf(format ->
                longest > LONGEST_TEXT || !format.fits(text) || !reads(format.type(), format.pattern(), text));
        numbers.removeIf(format -> longest > MAX_PRECISION / 2
                || CODE.matcher(text).lookingAt()
                || format.plain(text).isEmpty());
        for (NumberFormat format : numbers) {
            scales.merge(format, new BigDecimal(format.plain(text).orElseThrow()).scale(), Math::max);
            anySeparator |= !text.strip().matches("-?\\d+(\\.\\d+)?");
        }
        anyPoint |= text.contains(".");
    }

    private boolean reads(Type.Scalar type, String format, String text) {
        ScalarConverter converter = converters.computeIfAbsent(
                type + format,
                unused -> new ScalarConverter(
                        new Field(0, "", type, false),
                        new Conversion(
                                List.of(format),
                                ZoneOffset.UTC,
                                Conversion.DEFAULT_YEAR_FROM,
                                () -> System.currentTimeMillis() * 1000,
                                RoundingMode.UNNECESSARY,
                                Conversion.DEFAULT_MAX_BYTES)));
        try {
            converter.append(JsonKind.STRING, new Slice().set(text), Vector.of(type));
            return true;
        } catch (MismatchException e) {
            return false;
        }
    }

    /** Whether each point stands where one for thousands would, as in 1.200. */
    boolean pointMayGroup() {
        return anyPoint
                && numbers.size() > 1
                && numbers.stream().anyMatch(format -> format.plain("1.200").equals(Optional.of("1200")));
    }

    /** The type that reads them all with no format. */
    Type.Scalar plainType() {
        return isoTypes.isEmpty() ? Type.Scalar.STRING : isoTypes.get(0);
    }

    /** Each reading that needs a format and fits them all. More than one is a doubt. */
    List<Reading> readings() {
        if (!isoTypes.isEmpty()) {
            return List.of();
        }
        if (!times.isEmpty()) {
            // Patterns that start alike agree, as those for May do.
            return times.stream()
                    .collect(Collectors.groupingBy(format -> format.pattern().charAt(0)))
                    .values()
                    .stream()
                    .map(alike -> new Reading(alike.get(0).type(), alike.get(0).pattern()))
                    .toList();
        }
        // So do formats that find the same fractions.
        return !anySeparator && !pointMayGroup()
                ? List.of()
                : numbers.stream()
                        .collect(Collectors.groupingBy(format -> scales.getOrDefault(format, 0)))
                        .entrySet()
                        .stream()
                        .map(alike -> new Reading(
                                new Type.Decimal(MAX_PRECISION, alike.getKey()),
                                alike.getValue().get(0).example()))
                        .toList();
    }

    /** The one reading, if there is no doubt. Groups of digits alone may be an address or a version. */
    Optional<Reading> reading() {
        List<Reading> all = readings();
        return all.stream()
                .findFirst()
                .filter(only -> all.size() == 1 && !only.type().equals(new Type.Decimal(MAX_PRECISION, 0)));
    }

    record Reading(Type type, String format) {}
}

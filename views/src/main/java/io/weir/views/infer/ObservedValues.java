package io.weir.views.infer;

import io.weir.views.convert.Conversion;
import io.weir.views.convert.ScalarConverter;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.json.Tokens;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.vector.Vector;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** All the values that a sample had at one place, reduced to what decides their type. */
final class ObservedValues {
    /** Values deeper than this are left as JSON. */
    static final int MAX_DEPTH = 8;

    /** An object with more names than this has data for names. */
    private static final int MAX_NAMES = 200;

    private static final int MAX_NAMES_AT_TOP = 2000;
    private static final int MAX_PLACES = 5000;
    private static final int LONGEST_NAME = 200;
    private static final int MAX_ROW_FIELDS = 24;
    private static final int MAX_PRECISION = 38;
    private static final int DOUBLE_DIGITS = 17;
    private static final int LONGEST_NUMBER = 400;

    /** A list's JSON bytes times its columns. Past this, a sample's own row could be too large to keep. */
    private static final long MAX_LIST_WEIGHT = 2 << 20;

    private final int depth;
    private final AtomicInteger places;
    private final Set<JsonKind> kinds = EnumSet.noneOf(JsonKind.class);
    private final List<Type.Scalar> timeTypes =
            new ArrayList<>(List.of(Type.Scalar.DATE, Type.Scalar.TIMESTAMP, Type.Scalar.TIME));
    private final Map<String, ObservedValues> members = new LinkedHashMap<>();
    private @Nullable ObservedValues element;
    private boolean shapeless;
    private long longestArrayBytes;
    private boolean allLongs = true;
    private boolean allDoubles = true;
    private long wholeDigits;
    private long scale;
    private long least = Long.MAX_VALUE;
    private long most = Long.MIN_VALUE;

    ObservedValues(int depth, AtomicInteger places) {
        this.depth = depth;
        this.places = places;
        places.incrementAndGet();
    }

    void add(JsonIndex jsonIndex, int token) {
        JsonKind kind = jsonIndex.kind(token);
        if (kind == JsonKind.NULL) {
            return;
        }
        kinds.add(kind);
        if (kind == JsonKind.STRING) {
            timeTypes.removeIf(type -> !reads(type, jsonIndex.text(token)));
        } else if (kind == JsonKind.NUMBER) {
            addNumber(jsonIndex.text(token).toString());
        } else if (kind != JsonKind.BOOLEAN) {
            shapeless |= depth == MAX_DEPTH;
            addChildren(jsonIndex, token, kind);
        }
    }

    private void addChildren(JsonIndex jsonIndex, int token, JsonKind kind) {
        Tokens children = new Tokens();
        jsonIndex.children(token, children);
        if (kind == JsonKind.ARRAY) {
            longestArrayBytes =
                    Math.max(longestArrayBytes, jsonIndex.json(token).length());
        }
        for (int index = 0; index < children.size() && !shapeless; index++) {
            int child = children.get(index);
            if (kind == JsonKind.ARRAY) {
                element = element == null ? new ObservedValues(depth + 1, places) : element;
                element.add(jsonIndex, child);
                continue;
            }
            String name = jsonIndex.name(child).toString();
            boolean full = depth == 0
                    ? members.size() == MAX_NAMES_AT_TOP
                    : (members.size() == MAX_NAMES || places.get() >= MAX_PLACES);
            shapeless = !members.containsKey(name) && (full || name.length() > LONGEST_NAME);
            if (!shapeless) {
                members.computeIfAbsent(name, unused -> new ObservedValues(depth + 1, places))
                        .add(jsonIndex, child);
            }
        }
    }

    private static boolean reads(Type.Scalar type, Slice text) {
        // A date column also takes midnight, but the next message's time would then be rejected.
        if (type == Type.Scalar.DATE && text.length() > "yyyy-mm-dd".length()) {
            return false;
        }
        try {
            new ScalarConverter(new Field(0, "", type, false), Conversion.PLAIN)
                    .append(JsonKind.STRING, text, Vector.of(type));
            return true;
        } catch (MismatchException e) {
            return false;
        }
    }

    private void addNumber(String text) {
        if (text.length() > LONGEST_NUMBER || text.matches(".*[eE][-+]?\\d{5,}")) {
            allLongs = false;
            allDoubles = false;
            wholeDigits = Integer.MAX_VALUE;
            return;
        }
        BigDecimal written = new BigDecimal(text);
        BigDecimal value = written.stripTrailingZeros();
        boolean integer = text.chars().noneMatch(c -> c == '.' || c == 'e' || c == 'E');
        double nearest = Double.parseDouble(text);
        allLongs &= integer && written.toBigInteger().bitLength() < Long.SIZE;
        // A program that prints a double needs up to 17 digits. An integer must come back as it was.
        allDoubles &= Double.isFinite(nearest)
                && (value.signum() == 0 || Math.abs(nearest) >= Double.MIN_NORMAL)
                && (integer ? Math.abs(nearest) < 0x1p53 : value.precision() <= DOUBLE_DIGITS);
        wholeDigits = Math.max(wholeDigits, (long) value.precision() - value.scale());
        scale = Math.max(scale, value.scale());
        if (allLongs) {
            least = Math.min(least, written.longValue());
            most = Math.max(most, written.longValue());
        }
    }

    /** Empty unless every value was an object with names that can be columns. */
    Map<String, ObservedValues> members() {
        return !shapeless && kinds.equals(Set.of(JsonKind.OBJECT)) ? members : Map.of();
    }

    int leaves() {
        return element != null
                ? element.leaves()
                : Math.max(
                        1,
                        members().values().stream()
                                .mapToInt(ObservedValues::leaves)
                                .sum());
    }

    /** A type that takes every value that was seen, with no loss. */
    Type type() {
        if (kinds.isEmpty() || shapeless || kinds.contains(JsonKind.OBJECT) || kinds.contains(JsonKind.ARRAY)) {
            return nestedType();
        }
        if (kinds.equals(Set.of(JsonKind.BOOLEAN))) {
            return Type.Scalar.BOOLEAN;
        }
        if (kinds.equals(Set.of(JsonKind.NUMBER))) {
            if (allLongs || allDoubles) {
                return allLongs ? Type.Scalar.LONG : Type.Scalar.DOUBLE;
            }
            return wholeDigits + scale <= MAX_PRECISION
                    ? new Type.Decimal(MAX_PRECISION, (int) scale)
                    : Type.Scalar.STRING;
        }
        return kinds.size() == 1 && !timeTypes.isEmpty() ? timeTypes.get(0) : Type.Scalar.STRING;
    }

    private Type nestedType() {
        if (!shapeless
                && kinds.equals(Set.of(JsonKind.ARRAY))
                && longestArrayBytes * Math.min(leaves(), MAX_ROW_FIELDS) <= MAX_LIST_WEIGHT) {
            return new Type.ListOf(new Field(0, "element", element == null ? Type.Scalar.JSON : element.type(), false));
        }
        if (members().isEmpty() || leaves() > MAX_ROW_FIELDS) {
            return Type.Scalar.JSON;
        }
        Map<String, String> taken = new HashMap<>();
        try {
            members.keySet().forEach(name -> TypeText.claimName(name, taken));
        } catch (IllegalArgumentException unfitName) {
            return Type.Scalar.JSON;
        }
        return new Type.Row(members.entrySet().stream()
                .map(member -> new Field(0, member.getKey(), member.getValue().type(), false))
                .toList());
    }

    /** The format under which every value is a time between 2001 and 2033, if there is one. */
    Optional<String> likelyEpoch() {
        long start = 1_000_000_000;
        for (String format : List.of("epoch_s", "epoch_ms", "epoch_us", "epoch_ns")) {
            if (type() == Type.Scalar.LONG && least >= start && most < 2 * start) {
                return Optional.of(format);
            }
            start *= 1000;
        }
        return Optional.empty();
    }
}

package io.weir.views.infer;

import io.weir.views.extract.EmbeddedJson;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.json.Tokens;
import io.weir.views.spec.ParseSpec;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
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

    private static final List<List<ParseSpec.Encoding>> ENCODINGS = List.of(
            List.of(), List.of(ParseSpec.Encoding.BASE64), List.of(ParseSpec.Encoding.BASE64, ParseSpec.Encoding.GZIP));
    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d{0,36})(\\.\\d+)?");

    private final int depth;
    private final Sample sample;
    private final Set<JsonKind> kinds = EnumSet.noneOf(JsonKind.class);
    private final ObservedText text = new ObservedText();
    private final List<List<ParseSpec.Encoding>> encodings = new ArrayList<>(ENCODINGS);
    private final Map<String, ObservedValues> members = new LinkedHashMap<>();
    private @Nullable ObservedValues element;
    private @Nullable ObservedValues embedded;
    private long count;
    private long filledArrays;
    private boolean shapeless;
    private boolean onlyStrings = true;
    private long longestArrayBytes;
    private boolean allLongs = true;
    private boolean allDoubles = true;
    private long wholeDigits;
    private long scale;
    private long least = Long.MAX_VALUE;
    private long most = Long.MIN_VALUE;

    ObservedValues(int depth, Sample sample) {
        this.depth = depth;
        this.sample = sample;
        sample.places++;
    }

    void add(JsonIndex jsonIndex, int token) {
        JsonKind kind = jsonIndex.kind(token);
        if (kind == JsonKind.NULL) {
            return;
        }
        count++;
        if (kind == JsonKind.STRING) {
            addString(jsonIndex.text(token));
            return;
        }
        kinds.add(kind);
        encodings.clear();
        onlyStrings = false;
        if (kind == JsonKind.NUMBER) {
            addNumber(jsonIndex.text(token).toString());
        } else if (kind != JsonKind.BOOLEAN) {
            shapeless |= depth >= MAX_DEPTH;
            addChildren(jsonIndex, token, kind);
        }
    }

    private void addString(Slice content) {
        String written = content.toString();
        text.add(written);
        boolean cell = sample.fromCsv && depth == 1;
        if (cell && NUMBER.matcher(written).matches()) {
            kinds.add(JsonKind.NUMBER);
            addNumber(written);
        } else {
            kinds.add(
                    cell && (written.equalsIgnoreCase("true") || written.equalsIgnoreCase("false"))
                            ? JsonKind.BOOLEAN
                            : JsonKind.STRING);
        }
        encodings.removeIf(encoding -> depth >= MAX_DEPTH - 1 || !addEmbedded(content, encoding));
    }

    /** Returns whether the string holds an object or an array, so encoded. */
    private boolean addEmbedded(Slice content, List<ParseSpec.Encoding> encoding) {
        JsonIndex index = sample.indexAt(depth + 1);
        try {
            byte[] json = EmbeddedJson.decode(content, encoding, EmbeddedJson.DEFAULT_MAX_BYTES);
            index.read(json, 0, json.length);
        } catch (MismatchException e) {
            return false;
        }
        if (index.kind(JsonIndex.ROOT) != JsonKind.OBJECT && index.kind(JsonIndex.ROOT) != JsonKind.ARRAY) {
            return false;
        }
        embedded = embedded == null ? new ObservedValues(depth + 1, sample) : embedded;
        embedded.add(index, JsonIndex.ROOT);
        return true;
    }

    private void addChildren(JsonIndex jsonIndex, int token, JsonKind kind) {
        Tokens children = new Tokens();
        jsonIndex.children(token, children);
        if (kind == JsonKind.ARRAY) {
            filledArrays += children.size() > 0 ? 1 : 0;
            longestArrayBytes =
                    Math.max(longestArrayBytes, jsonIndex.json(token).length());
        }
        for (int index = 0; index < children.size() && !shapeless; index++) {
            int child = children.get(index);
            if (kind == JsonKind.ARRAY) {
                element = element == null ? new ObservedValues(depth + 1, sample) : element;
                element.add(jsonIndex, child);
                continue;
            }
            String name = jsonIndex.name(child).toString();
            boolean full = depth == 0
                    ? members.size() == MAX_NAMES_AT_TOP
                    : (members.size() == MAX_NAMES || sample.places >= MAX_PLACES);
            shapeless = !members.containsKey(name) && (full || name.length() > LONGEST_NAME);
            if (!shapeless) {
                members.computeIfAbsent(name, unused -> new ObservedValues(depth + 1, sample))
                        .add(jsonIndex, child);
            }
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

    /** How many values were not null. */
    long count() {
        return count;
    }

    /** How many values were arrays with an element. */
    long filledArrays() {
        return filledArrays;
    }

    /** Present if every value was a string that has no type without a format. */
    Optional<ObservedText> text() {
        return onlyStrings && type() == Type.Scalar.STRING ? Optional.of(text) : Optional.empty();
    }

    /** What the strings hold, if every value was a string that holds JSON. */
    Optional<ObservedValues> embedded() {
        return encodings.isEmpty() ? Optional.empty() : Optional.ofNullable(embedded);
    }

    List<ParseSpec.Encoding> encoding() {
        return encodings.get(0);
    }

    /** The elements, if every value was an array of objects. */
    Optional<ObservedValues> records() {
        return Optional.ofNullable(element)
                .filter(items ->
                        !shapeless && kinds.size() == 1 && !items.members().isEmpty());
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
        if (kinds.equals(Set.of(JsonKind.NUMBER)) && !(onlyStrings && text.pointMayGroup())) {
            if (allLongs || allDoubles) {
                return allLongs ? Type.Scalar.LONG : Type.Scalar.DOUBLE;
            }
            return wholeDigits + scale <= MAX_PRECISION
                    ? new Type.Decimal(MAX_PRECISION, (int) scale)
                    : Type.Scalar.STRING;
        }
        return kinds.size() == 1 ? text.plainType() : Type.Scalar.STRING;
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

    /** What all the places of one sample share. */
    static final class Sample {
        private final boolean fromCsv;
        private final int maxDepth;
        private final Map<Integer, JsonIndex> indexes = new HashMap<>();
        private int places;

        Sample(boolean fromCsv, int maxDepth) {
            this.fromCsv = fromCsv;
            this.maxDepth = maxDepth;
        }

        /** For a document that starts at this depth, while those around it are still being read. */
        JsonIndex indexAt(int depth) {
            return indexes.computeIfAbsent(depth, unused -> {
                JsonProjection document = new JsonProjection();
                JsonProjection level = document;
                for (int inner = depth; inner < MAX_DEPTH; inner++) {
                    level = level.children();
                }
                return new JsonIndex(document, maxDepth);
            });
        }
    }
}

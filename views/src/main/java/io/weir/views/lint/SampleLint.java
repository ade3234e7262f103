package io.weir.views.lint;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.weir.views.convert.TimeReader;
import io.weir.views.json.JsonPath;
import io.weir.views.json.Slice;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.Explode;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Type;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the doubts about a view that only sample messages show. */
public final class SampleLint {
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();
    private static final Pattern HEX = Pattern.compile("(?:0[xX]|\\\\x)\\p{XDigit}+|\\p{XDigit}{8,}");
    private static final Pattern NUMBER = Pattern.compile("\\d+(\\.\\d+)?(E\\d+)?");
    private static final List<String> UNITS = List.of("seconds", "milliseconds", "microseconds", "nanoseconds");
    private static final double SECONDS_PER_YEAR = 365 * 86_400;

    private final ViewSpec view;
    private final List<PathProbe> levels = new ArrayList<>();
    private final Map<ColumnSpec, PathProbe> columns = new LinkedHashMap<>();
    private boolean anyMessage;

    public SampleLint(ViewSpec view) {
        this.view = view;
        Map<String, List<JsonPath.Step>> roots = new HashMap<>(Map.of("$", List.of()));
        for (Explode.Level level : view.explodeLevels()) {
            PathProbe probe = probe(level.path(), roots);
            levels.add(probe);
            roots.put("@", probe.steps());
            roots.put("@" + Optional.ofNullable(level.as()).orElse(""), probe.steps());
        }
        for (ColumnSpec column : view.columns()) {
            if (column.path() != null) {
                columns.put(column, probe(column.path(), roots));
            }
        }
    }

    private static PathProbe probe(String text, Map<String, List<JsonPath.Step>> roots) {
        JsonPath path = JsonPath.parse(text);
        return new PathProbe(Stream.concat(requireNonNull(roots.get(path.root())).stream(), path.steps().stream())
                .toList());
    }

    /** Takes a message as the view's paths see it. */
    public void add(Slice document) {
        JsonNode tree;
        try {
            tree = JSON.readTree(document.bytes(), document.start(), document.length());
        } catch (IOException beyondJacksonsLimits) {
            return;
        }
        anyMessage = true;
        levels.forEach(probe -> probe.add(tree));
        columns.values().forEach(probe -> probe.add(tree));
    }

    public List<String> warnings() {
        if (!anyMessage) {
            return List.of();
        }
        // It would explain all else.
        Optional<String> ofExplode =
                levels.stream().flatMap(level -> doubtOfLevel(level).stream()).findFirst();
        if (ofExplode.isPresent()) {
            return List.of("view " + view.name() + ", explode: " + ofExplode.get());
        }
        List<String> warnings = new ArrayList<>();
        columns.forEach((column, probe) ->
                doubt(column, probe).ifPresent(doubt -> warnings.add(ViewLint.about(view, column) + doubt)));
        return warnings;
    }

    private Optional<String> doubtOfLevel(PathProbe level) {
        if (level.values().isEmpty()) {
            return Optional.of(new JsonPath("$", level.steps()) + " matches nothing in the sample"
                    + level.hint().map(hint -> ": " + hint).orElse(""));
        }
        List<PathProbe> within = columns.values().stream()
                .filter(probe -> probe.steps().size() >= level.steps().size()
                        && probe.steps().subList(0, level.steps().size()).equals(level.steps()))
                .toList();
        boolean allNull = !within.isEmpty()
                && within.stream().allMatch(probe -> probe.values().isEmpty());
        return level.objectUnderWildcard()
                .filter(place -> allNull || level.metArray())
                .map(place -> place
                        + (allNull
                                ? " is an object, and every row is NULL"
                                : " is an array in some messages and an object in others")
                        + "; an object gives a row for each of its members");
    }

    private static Optional<String> doubt(ColumnSpec column, PathProbe probe) {
        List<String> values = probe.values();
        if (values.isEmpty()) {
            String result = column.fallback() != null
                    ? "its default"
                    : JsonPath.parse(requireNonNull(column.path())).hasWildcard() ? "empty" : "NULL";
            return Optional.of("in the sample it is always " + result
                    + probe.hint().map(hint -> ": " + hint).orElse(""));
        }
        boolean bytes = column.field().flatten().stream().anyMatch(part -> part.type() == Type.Scalar.BYTES);
        if (bytes && column.format() == null && values.stream().allMatch(HEX.asMatchPredicate())) {
            return Optional.of("every value looks like hex, and is read as base64; set format to hex or base64");
        }
        return column.field().type() == Type.Scalar.TIME ? Optional.empty() : wrongUnit(column.formats(), values);
    }

    private static Optional<String> wrongUnit(List<String> formats, List<String> values) {
        int unit = formats.stream()
                .mapToInt(TimeReader.EPOCH_UNITS::indexOf)
                .filter(index -> index >= 0)
                .findFirst()
                .orElse(0);
        double greatest = values.stream()
                .filter(NUMBER.asMatchPredicate())
                .mapToDouble(Double::parseDouble)
                .max()
                .orElse(0);
        for (int meant = unit - 1; meant >= 0 && greatest / Math.pow(1000, unit) < SECONDS_PER_YEAR; meant--) {
            if (greatest / Math.pow(1000, meant) >= SECONDS_PER_YEAR) {
                return Optional.of("it gives only times in 1970: probably " + UNITS.get(meant) + ", which is format: "
                        + TimeReader.EPOCH_UNITS.get(meant));
            }
        }
        return Optional.empty();
    }
}

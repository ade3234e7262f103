package io.weir.views.infer;

import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonPath;
import io.weir.views.json.MismatchException;
import io.weir.views.spec.ParseSpec;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Proposes a view that keeps every message that it was shown. Its memory does not grow with the sample. */
public final class Inference {
    /** Below the second level, a larger object stays one JSON column. */
    private static final int MAX_FLATTENED = 12;

    private static final int LONGEST_COLUMN = 100;
    static final Pattern TIME_WORD = Pattern.compile("(?i:time|date|created|updated|epoch|(^|_)(ts|at|t)($|_))|At$");

    /** The names under which envelopes usually carry their events. */
    private static final Pattern BATCH_WORD =
            Pattern.compile("(?i).*(batch|events|records|messages|entries|logs|results|rows|data)");

    private static final int MAX_ENVELOPE_COLUMNS = 2;
    private static final int MAX_PARSED = 16;
    private static final double NEARLY_ALWAYS = 0.99;

    private final ObservedValues root;
    private final JsonIndex jsonIndex;
    private final ChangeEvents changes;
    private long messages;

    /** @param fromCsv whether the messages are rows, whose strings may stand for numbers */
    public Inference(int maxDepth, boolean fromCsv) {
        ObservedValues.Sample sample = new ObservedValues.Sample(fromCsv, maxDepth);
        root = new ObservedValues(0, sample);
        jsonIndex = sample.indexAt(0);
        changes = new ChangeEvents(maxDepth);
    }

    /** Returns why the bytes are no message, if they are not. */
    public Optional<String> add(byte[] bytes, int start, int length) {
        try {
            jsonIndex.read(bytes, start, length);
        } catch (MismatchException e) {
            return Optional.of(e.reason());
        }
        root.add(jsonIndex, JsonIndex.ROOT);
        changes.add(bytes, start, length);
        messages++;
        return Optional.empty();
    }

    public long messages() {
        return messages;
    }

    /** The text of a view file. */
    public String yaml() {
        return changes.view().orElseGet(this::plainView);
    }

    private String plainView() {
        List<Proposal> columns = new ArrayList<>();
        List<String> parse = new ArrayList<>();
        flatten(root, JsonPath.PAYLOAD, "", columns, parse);
        Optional<Proposal> batch = batch(columns);
        batch.ifPresent(array -> {
            columns.remove(array);
            List<Proposal> inner = new ArrayList<>();
            flatten(
                    array.place().records().orElseThrow(),
                    array.path().then(new JsonPath.Wildcard()),
                    "",
                    inner,
                    parse);
            columns.addAll(0, inner);
        });
        StringBuilder yaml =
                new StringBuilder("# Proposed from " + messages + (messages == 1 ? " message" : " messages") + ".\n");
        yaml.append(parse.isEmpty() ? "" : "parse:\n" + String.join("", parse));
        batch.ifPresent(array -> yaml.append("explode: " + quoted(array.path() + "[*]") + "\n"));
        yaml.append("columns:\n");
        Set<String> taken = new HashSet<>();
        String firstTime = null;
        for (Proposal column : columns) {
            String name = unique(column.name(), taken);
            List<JsonPath.Step> steps = column.path().steps();
            int wildcard = steps.indexOf(new JsonPath.Wildcard());
            JsonPath path = wildcard < 0 ? column.path() : new JsonPath("@", steps.subList(wildcard + 1, steps.size()));
            yaml.append(line(
                    name,
                    column,
                    batch.isEmpty() && path.equals(JsonPath.of(name)) ? "" : ", path: " + quoted(path.toString())));
            long rows = wildcard < 0
                    ? messages
                    : batch.orElseThrow().place().records().orElseThrow().count();
            if (firstTime == null
                    && column.type() == Type.Scalar.TIMESTAMP
                    && name.matches("[A-Za-z]\\w*")
                    && column.place().count() >= NEARLY_ALWAYS * rows) {
                firstTime = name;
            }
        }
        return firstTime == null ? yaml.toString() : yaml + "# partition_by: [day(" + firstTime + ")]\n";
    }

    private static String line(String name, Proposal column, String path) {
        Optional<ObservedText> text = column.place().text();
        Optional<ObservedText.Reading> reading = text.flatMap(ObservedText::reading);
        String doubts = reading.isPresent()
                ? ""
                : text.stream()
                        .flatMap(strings -> strings.readings().stream())
                        .map(other ->
                                "type: " + quoted(TypeText.of(other.type())) + ", format: " + quoted(other.format()))
                        .collect(Collectors.joining(" or "));
        String comment = !doubts.isEmpty()
                ? "  # The sample does not settle it. Perhaps " + doubts
                : column.place()
                        .likelyEpoch()
                        .filter(format -> TIME_WORD.matcher(name).find())
                        .map(format -> "  # A time? Then type: timestamp, format: " + format)
                        .orElse("");
        return "  - {name: " + quoted(name) + ", type: " + quoted(TypeText.of(column.type())) + path
                + reading.map(only -> ", format: " + quoted(only.format())).orElse("") + "}" + comment + "\n";
    }

    private static void flatten(
            ObservedValues place, JsonPath path, String name, List<Proposal> columns, List<String> parse) {
        Optional<ObservedValues> embedded = place.embedded().filter(inner -> parse.size() < MAX_PARSED);
        if (embedded.isPresent()) {
            String encoding =
                    place.encoding().stream().map(ParseSpec.Encoding::label).collect(Collectors.joining(", "));
            parse.add("  - {path: " + quoted(path.toString())
                    + (encoding.isEmpty() ? "" : ", encoding: [" + encoding + "]") + "}\n");
            flatten(embedded.get(), path, name, columns, parse);
        } else if (place.members().isEmpty()) {
            Type type = place.text()
                    .flatMap(ObservedText::reading)
                    .map(ObservedText.Reading::type)
                    .orElseGet(place::type);
            columns.add(new Proposal(name, path, type, place));
        } else if (path.steps().size() - 1 - path.steps().indexOf(new JsonPath.Wildcard()) > 1
                && place.leaves() > MAX_FLATTENED) {
            columns.add(new Proposal(name, path, Type.Scalar.JSON, place));
        } else {
            place.members()
                    .forEach((member, inner) ->
                            flatten(inner, path.then(new JsonPath.Name(member)), name + " " + member, columns, parse));
        }
    }

    /** The array for which the message is only an envelope, if there is one. */
    private Optional<Proposal> batch(List<Proposal> columns) {
        List<Proposal> arrays = columns.stream()
                .filter(column ->
                        column.place().records().isPresent() && column.place().filledArrays() == messages)
                .toList();
        int others = columns.size() - 1;
        return arrays.stream()
                .findFirst()
                .filter(array -> arrays.size() == 1
                        && (BATCH_WORD.matcher(array.name()).matches()
                                || (others <= MAX_ENVELOPE_COLUMNS
                                        && array.place().leaves() > others + 1)));
    }

    /** A name that needs no quotes in SQL, and that no underscore leads, as those are Weir's. */
    static String unique(String words, Set<String> taken) {
        String plain = words.replaceAll("[^\\p{L}\\p{N}]+", "_").replaceAll("^_|_$", "");
        String base = plain.isEmpty()
                ? "value"
                : plain.substring(
                        0,
                        plain.offsetByCodePoints(0, Math.min(LONGEST_COLUMN, plain.codePointCount(0, plain.length()))));
        String name = base;
        for (int number = 2; !taken.add(name.toLowerCase(Locale.ROOT)); number++) {
            name = base + "_" + number;
        }
        return name;
    }

    static String quoted(String text) {
        if (text.matches("[\\w$][\\w.<>]*")) {
            return text;
        }
        StringBuilder quoted = new StringBuilder("\"");
        text.replace("${", "$${").codePoints().forEach(c -> {
            if (c == '"' || c == '\\') {
                quoted.append('\\').append((char) c);
            } else if ((c >= ' ' && c < 0x7F) || Character.isLetterOrDigit(c)) {
                quoted.appendCodePoint(c);
            } else {
                quoted.append("\\U").append(HexFormat.of().toHexDigits(c));
            }
        });
        return quoted.append('"').toString();
    }

    private record Proposal(String name, JsonPath path, Type type, ObservedValues place) {}
}

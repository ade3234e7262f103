package io.weir.views.infer;

import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonPath;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;

/** Proposes a view that keeps every message that it was shown. Its memory does not grow with the sample. */
public final class Inference {
    /** Below the second level, a larger object stays one JSON column. */
    private static final int MAX_FLATTENED = 12;

    private static final int LONGEST_COLUMN = 100;
    private static final Pattern TIME_WORD =
            Pattern.compile("(?i:time|date|created|updated|epoch|(^|_)(ts|at|t)($|_))|At$");

    private final ObservedValues root = new ObservedValues(0, new AtomicInteger());
    private final JsonIndex jsonIndex;
    private long messages;

    public Inference(int maxDepth) {
        JsonProjection payload = new JsonProjection();
        JsonProjection level = payload;
        for (int depth = 0; depth < ObservedValues.MAX_DEPTH; depth++) {
            level = level.children();
        }
        jsonIndex = new JsonIndex(payload, maxDepth);
    }

    /** Returns why the bytes are no message, if they are not. */
    public Optional<String> add(byte[] bytes, int start, int length) {
        try {
            jsonIndex.read(bytes, start, length);
        } catch (MismatchException e) {
            return Optional.of(e.reason());
        }
        root.add(jsonIndex, JsonIndex.ROOT);
        messages++;
        return Optional.empty();
    }

    public long messages() {
        return messages;
    }

    /** The text of a view file. */
    public String yaml() {
        List<Proposal> columns = new ArrayList<>();
        flatten(root, new JsonPath(false, List.of()), "", columns);
        StringBuilder yaml = new StringBuilder(
                "# Proposed from " + messages + (messages == 1 ? " message" : " messages") + ".\ncolumns:\n");
        Set<String> taken = new HashSet<>();
        String firstTime = null;
        for (Proposal column : columns) {
            String name = unique(column.name, taken);
            Type type = column.type;
            yaml.append("  - {name: ").append(quoted(name)).append(", type: ").append(quoted(TypeText.of(type)));
            if (!column.path.equals(JsonPath.of(name))) {
                yaml.append(", path: ").append(quoted(column.path.toString()));
            }
            yaml.append('}');
            column.epoch
                    .filter(format -> TIME_WORD.matcher(name).find())
                    .ifPresent(format -> yaml.append("  # A time? Then type: timestamp, format: ")
                            .append(format));
            yaml.append('\n');
            firstTime = (firstTime == null && type == Type.Scalar.TIMESTAMP && name.matches("[A-Za-z]\\w*"))
                    ? name
                    : firstTime;
        }
        return firstTime == null ? yaml.toString() : yaml + "# partition_by: [day(" + firstTime + ")]\n";
    }

    private static void flatten(ObservedValues place, JsonPath path, String name, List<Proposal> columns) {
        if (place.members().isEmpty()) {
            columns.add(new Proposal(name, path, place.type(), place.likelyEpoch()));
        } else if (path.steps().size() > 1 && place.leaves() > MAX_FLATTENED) {
            columns.add(new Proposal(name, path, Type.Scalar.JSON, Optional.empty()));
        } else {
            place.members()
                    .forEach((member, inner) ->
                            flatten(inner, path.then(new JsonPath.Name(member)), name + " " + member, columns));
        }
    }

    /** A name that needs no quotes in SQL, and that no underscore leads, as those are Weir's. */
    private static String unique(String words, Set<String> taken) {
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

    private static String quoted(String text) {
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

    private record Proposal(String name, JsonPath path, Type type, Optional<String> epoch) {}
}

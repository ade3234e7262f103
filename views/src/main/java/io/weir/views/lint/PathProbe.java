package io.weir.views.lint;

import com.fasterxml.jackson.databind.JsonNode;
import io.weir.views.json.JsonPath;
import io.weir.views.yaml.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Follows one path through sample messages, and notes what it finds, or else where it ends. */
final class PathProbe {
    private static final int MAX_VALUES = 1000;
    private static final int LONGEST_VALUE = 400;
    private static final Pattern JSON_TEXT = Pattern.compile("\\s*[\\[{]");

    private final List<JsonPath.Step> steps;
    private final List<String> values = new ArrayList<>();
    private @Nullable String hint;
    private @Nullable JsonPath objectUnderWildcard;
    private boolean arrayUnderWildcard;

    /** Takes the steps from the payload's root. */
    PathProbe(List<JsonPath.Step> steps) {
        this.steps = steps;
    }

    List<JsonPath.Step> steps() {
        return steps;
    }

    void add(JsonNode document) {
        follow(document, 0);
    }

    /** The first that were not null, as text. One that has parts is empty. */
    List<String> values() {
        return values;
    }

    /** Why the path may have found nothing. */
    Optional<String> hint() {
        return Optional.ofNullable(hint);
    }

    /** A place where a wildcard went over an object's members, which is seldom meant where an array was expected. */
    Optional<JsonPath> objectUnderWildcard() {
        return Optional.ofNullable(objectUnderWildcard);
    }

    boolean metArray() {
        return arrayUnderWildcard;
    }

    private void follow(JsonNode node, int step) {
        if (node.isNull() || node.isMissingNode()) {
            return;
        }
        if (step == steps.size()) {
            if (values.size() < MAX_VALUES) {
                String text = node.asText();
                values.add(text.substring(0, Math.min(text.length(), LONGEST_VALUE)));
            }
        } else if (node.isTextual()) {
            noteString(node.asText(), step);
        } else if (steps.get(step) instanceof JsonPath.Name name) {
            noteName(node, name.value(), step);
            follow(node.path(name.value()), step + 1);
        } else if (steps.get(step) instanceof JsonPath.Index index) {
            long position = index.value() < 0 ? index.value() + node.size() : index.value();
            follow(node.path((int) Math.max(-1, Math.min(position, node.size()))), step + 1);
        } else {
            if (!steps.subList(step + 1, steps.size()).contains(new JsonPath.Wildcard())) {
                objectUnderWildcard = node.isObject() ? upTo(step) : objectUnderWildcard;
                arrayUnderWildcard |= node.isArray();
            }
            node.forEach(child -> follow(child, step + 1));
        }
    }

    private void noteString(String text, int step) {
        // Base64 of gzip's first bytes, and of a brace and a quote.
        String encoding = text.startsWith("H4sI")
                ? ", encoding: [base64, gzip]"
                : text.startsWith("eyJ") ? ", encoding: [base64]" : "";
        if (!encoding.isEmpty() || JSON_TEXT.matcher(text).lookingAt()) {
            hint = "the string holds JSON: use parse: [{path: \"" + upTo(step) + "\"" + encoding + "}]";
        }
    }

    private void noteName(JsonNode node, String name, int step) {
        if (hint != null || node.has(name)) {
            return;
        }
        if (node.isArray()) {
            hint = upTo(step) + " is an array; pick from it with [0] or [*], or explode it";
            return;
        }
        List<String> names = node.properties().stream().map(Map.Entry::getKey).toList();
        hint = names.stream()
                .filter(other -> letters(other).equals(letters(name)))
                .findFirst()
                .or(() -> Spelling.nearest(name, names))
                .map(meant -> "did you mean " + upTo(step).then(new JsonPath.Name(meant)) + "?")
                .orElse(null);
    }

    private static String letters(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[-_ ]", "");
    }

    private JsonPath upTo(int step) {
        return new JsonPath("$", steps.subList(0, step));
    }
}

package io.weir.views.json;

import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * An RFC 9535 query made of names, indexes and wildcards.
 *
 * @param root {@code $} for the payload, {@code @} for the innermost exploded element, or one by its name, as in {@code @item}
 */
public record JsonPath(String root, List<Step> steps) {
    public static final JsonPath PAYLOAD = new JsonPath("$", List.of());

    /** Throws {@link IllegalArgumentException} with a message for the user. */
    public static JsonPath parse(String text) {
        return new PathParser(text).parse();
    }

    /** The path of a member of the payload. */
    public static JsonPath of(String name) {
        return PAYLOAD.then(new Name(name));
    }

    public JsonPath then(Step step) {
        return new JsonPath(root, Stream.concat(steps.stream(), Stream.of(step)).toList());
    }

    public boolean relative() {
        return root.startsWith("@");
    }

    public boolean hasWildcard() {
        return steps.contains(new Wildcard());
    }

    /** One spelling for all the ways to write the same path. */
    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(root);
        for (Step step : steps) {
            if (step instanceof Name name) {
                text.append(name.value().matches("[A-Za-z_]\\w*") ? "." + name.value() : bracketed(name.value()));
            } else {
                text.append('[')
                        .append(step instanceof Index index ? index.value() : "*")
                        .append(']');
            }
        }
        return text.toString();
    }

    static String bracketed(String name) {
        StringBuilder text = new StringBuilder("['");
        for (int index = 0; index < name.length(); index++) {
            char c = name.charAt(index);
            if (c < ' ') {
                text.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                text.append(c == '\'' || c == '\\' ? "\\" : "").append(c);
            }
        }
        return text.append("']").toString();
    }

    /** One segment of a path. */
    public sealed interface Step {}

    /** A member of an object. */
    public record Name(String value) implements Step {}

    /** An element of an array; from the end if negative. */
    public record Index(long value) implements Step {}

    /** Every element or member. */
    public record Wildcard() implements Step {}
}

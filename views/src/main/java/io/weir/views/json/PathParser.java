package io.weir.views.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the part of RFC 9535 that {@link JsonPath} covers, and refuses the rest by name. */
final class PathParser {
    private static final int MAX_STEPS = 32;
    private static final long MAX_INDEX = (1L << 53) - 1;
    private static final Pattern ROOT = Pattern.compile("\\$|@(?:[A-Za-z_]\\w*)?");
    private static final Pattern SHORTHAND = Pattern.compile("[A-Za-z_\\x{80}-\\x{10FFFF}][\\w\\x{80}-\\x{10FFFF}]*");
    private static final Pattern LOOSE_NAME = Pattern.compile("[^.\\[]+");
    private static final Pattern INDEX = Pattern.compile("0|-?[1-9]\\d{0,15}");
    private static final Pattern UNIT = Pattern.compile("\\p{XDigit}{4}");

    private final String text;
    private int at;

    PathParser(String text) {
        this.text = text;
    }

    JsonPath parse() {
        String root = peek(ROOT);
        if (root.isEmpty()) {
            throw error(
                    "a path starts with $; did you mean \"$" + (text.matches("[.\\[].*") ? "" : ".") + text + "\"?");
        }
        at = root.length();
        List<JsonPath.Step> steps = new ArrayList<>();
        while (at < text.length()) {
            skipBlanks();
            if (take("..")) {
                throw unsupported("descendants (..)");
            } else if (take(".")) {
                steps.add(take("*") ? new JsonPath.Wildcard() : shorthand());
            } else if (take("[")) {
                steps.add(bracket());
            } else {
                throw expected("'.' or '['");
            }
        }
        if (steps.size() > MAX_STEPS) {
            throw error("a path has at most " + MAX_STEPS + " steps");
        }
        return new JsonPath(root, List.copyOf(steps));
    }

    private JsonPath.Step shorthand() {
        String loose = peek(LOOSE_NAME).stripTrailing();
        String name = peek(SHORTHAND);
        if (name.length() < loose.length()) {
            throw error("write the name \"" + loose + "\" in brackets: " + text.substring(0, at - 1)
                    + JsonPath.bracketed(loose) + text.substring(at + loose.length()));
        }
        if (name.isEmpty()) {
            throw expected("a name");
        }
        at += name.length();
        return new JsonPath.Name(name);
    }

    private JsonPath.Step bracket() {
        skipBlanks();
        String index = peek(INDEX);
        JsonPath.Step step;
        if (take("*")) {
            step = new JsonPath.Wildcard();
        } else if (take("'") || take("\"")) {
            step = new JsonPath.Name(quoted(text.charAt(at - 1)));
        } else if (!index.isEmpty() && Math.abs(Long.parseLong(index)) <= MAX_INDEX) {
            at += index.length();
            step = new JsonPath.Index(Long.parseLong(index));
        } else {
            refuseOtherSelectors();
            throw expected("a name in quotes, an index or *");
        }
        skipBlanks();
        refuseOtherSelectors();
        if (!take("]")) {
            throw expected("']'");
        }
        return step;
    }

    private void refuseOtherSelectors() {
        if (take("?")) {
            throw unsupported("filters; use explode and where");
        } else if (take(":")) {
            throw unsupported("slices");
        } else if (take(",")) {
            throw unsupported("several selectors in one bracket");
        }
    }

    private String quoted(char quote) {
        StringBuilder name = new StringBuilder();
        while (!take(String.valueOf(quote))) {
            if (at == text.length() || text.charAt(at) < ' ') {
                throw expected("a closing quote");
            }
            name.append(take("\\") ? escape(quote) : text.charAt(at++));
        }
        if (!UTF_8.newEncoder().canEncode(name)) {
            throw error("a name has half of a surrogate pair");
        }
        return name.toString();
    }

    private char escape(char quote) {
        if (take("u") && !peek(UNIT).isEmpty()) {
            at += 4;
            return (char) HexFormat.fromHexDigits(text, at - 4, at);
        }
        int known =
                at < text.length() && text.charAt(at - 1) == '\\' ? (quote + "\\/bfnrt").indexOf(text.charAt(at)) : -1;
        if (known < 0) {
            throw expected("a valid escape");
        }
        at++;
        return (quote + "\\/\b\f\n\r\t").charAt(known);
    }

    private void skipBlanks() {
        while (at < text.length() && JsonScanner.isBlank(text.charAt(at))) {
            at++;
        }
    }

    private String peek(Pattern pattern) {
        Matcher matcher = pattern.matcher(text).region(at, text.length());
        return matcher.lookingAt() ? matcher.group() : "";
    }

    private boolean take(String wanted) {
        boolean found = text.startsWith(wanted, at);
        at += found ? wanted.length() : 0;
        return found;
    }

    private IllegalArgumentException expected(String what) {
        return error("expected " + what + " at character " + (at + 1));
    }

    private IllegalArgumentException unsupported(String what) {
        return error("a path may have names, indexes and wildcards, but not " + what);
    }

    private IllegalArgumentException error(String problem) {
        return new IllegalArgumentException("bad path \"" + text + "\": " + problem);
    }
}

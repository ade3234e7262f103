package io.weir.views;

import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeded JSON with few names, so that they repeat and paths find them. */
final class RandomJson {
    static final List<String> NAMES = List.of("a", "b", "A", "é", "a_long_name_1_of_two", "a_long_name_2_of_two");

    private static final List<String> PIECES = List.of(
            "x",
            "plain text ",
            "\\n",
            "\\\"",
            "\\\\",
            "\\/",
            "é",
            "傘",
            "😀",
            "\\u00e9",
            "\\ud83d\\ude00",
            "\\u0000",
            "{",
            "]");

    private static final Pattern HOLE = Pattern.compile("#");

    final Random random;

    RandomJson(long seed) {
        random = new Random(seed);
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    String object() {
        return fill(pattern());
    }

    /** An object with holes in place of its scalars. */
    String pattern() {
        return object(0);
    }

    /** Now and then a hole gets an object or an array. */
    String fill(String pattern) {
        return HOLE.matcher(pattern)
                .replaceAll(hole -> Matcher.quoteReplacement(random.nextInt(16) == 0 ? fill(value(3)) : scalar()));
    }

    String number() {
        String whole = random.nextInt(5) == 0
                ? "0"
                : (1 + random.nextInt(9)) + digits(pick(List.of(0, 1, 3, 9, 17, 18, 19, 37)));
        String fraction = random.nextBoolean() ? "" : "." + digits(pick(List.of(1, 2, 3, 7, 16, 90)));
        String exponent =
                random.nextInt(4) > 0 ? "" : pick(List.of("e", "E+", "e-")) + random.nextInt(pick(List.of(4, 25, 400)));
        return pick(List.of("", "-")) + whole + fraction + exponent;
    }

    /** Changes, drops, adds or cuts at one byte. */
    byte[] damage(byte[] json) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        int at = random.nextInt(json.length);
        int how = random.nextInt(4);
        out.write(json, 0, at);
        if (how < 2) {
            out.write(random.nextBoolean() ? random.nextInt(256) : "{}[]\",:\\-+.e0 ".charAt(random.nextInt(14)));
        }
        if (how < 3) {
            int resume = how == 0 ? at : at + 1;
            out.write(json, resume, json.length - resume);
        }
        return out.toByteArray();
    }

    private String digits(int count) {
        String from = pick(List.of("0123456789", "0123456789", "0", "9", "05"));
        return random.ints(count, 0, from.length())
                .mapToObj(index -> from.substring(index, index + 1))
                .collect(Collectors.joining());
    }

    private String object(int depth) {
        return several(
                () -> blank() + "\"" + pick(NAMES).replace("b", pick(List.of("b", "\\u0062"))) + "\"" + blank() + ":"
                        + value(depth + 1),
                "{",
                ",",
                "}");
    }

    private String value(int depth) {
        String value = switch (random.nextInt(depth > 3 ? 3 : 7)) {
            case 0, 1, 2 -> HOLE.pattern();
            case 3, 4 -> several(() -> value(depth + 1), "[", ",", "]");
            default -> object(depth);
        };
        return blank() + value + blank();
    }

    private String scalar() {
        return switch (random.nextInt(3)) {
            case 0 -> number();
            case 1 -> several(() -> pick(PIECES), "\"", "", "\"");
            default -> pick(List.of("true", "false", "null"));
        };
    }

    private String several(Supplier<String> part, String open, String separator, String close) {
        return Stream.generate(part).limit(random.nextInt(5)).collect(Collectors.joining(separator, open, close));
    }

    private String blank() {
        return random.nextInt(8) > 0 ? "" : pick(List.of(" ", "\n", "\t\r "));
    }
}

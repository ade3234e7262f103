package io.weir.views.type;

import io.weir.views.yaml.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Types as they are written in schemas and views, such as {@code row<id long not null, tags list<string>>}. */
public final class TypeText {
    /** How many lists, maps and rows may lie inside one another. */
    public static final int MAX_NESTING = 32;

    private static final int MAX_PRECISION = 38;
    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}_]+");
    private static final Pattern QUOTED = Pattern.compile("\"((?:[^\"]++|\"\")*+)\"");
    private static final Pattern DECIMAL = Pattern.compile("\\( *(\\d{1,3}) *(?:, *(\\d{1,3}) *)?\\)");
    private static final Pattern NOT_NULL = Pattern.compile("(?i)not\\s+null\\b");
    private static final List<String> NAMES = List.of(
            "boolean",
            "int",
            "long",
            "float",
            "double",
            "decimal",
            "string",
            "bytes",
            "date",
            "time",
            "timestamp",
            "json",
            "list",
            "map",
            "row");
    private static final Map<String, String> SQL_NAMES = Map.of(
            "bigint",
            "long",
            "int64",
            "long",
            "varchar",
            "string",
            "text",
            "string",
            "binary",
            "bytes",
            "datetime",
            "timestamp",
            "array",
            "list",
            "struct",
            "row",
            "numeric",
            "decimal",
            "number",
            "double");

    private final String text;
    private int at;

    private TypeText(String text) {
        this.text = text;
    }

    /** A field whose ids are all 0. Throws {@link IllegalArgumentException} with a message for the user. */
    public static Field parse(String name, String text) {
        TypeText parser = new TypeText(text);
        Field field = parser.field(name, 0);
        if (!text.substring(parser.at).isBlank()) {
            throw parser.expected("\"not null\" or the end");
        }
        return field;
    }

    public static String of(Field field) {
        return of(field.type()) + (field.required() ? " not null" : "");
    }

    public static String of(Type type) {
        if (type instanceof Type.Decimal decimal) {
            return "decimal(" + decimal.precision() + "," + decimal.scale() + ")";
        }
        if (type instanceof Type.ListOf list) {
            return "list<" + of(list.element()) + ">";
        }
        if (type instanceof Type.MapOf map) {
            return "map<string," + of(map.value()) + ">";
        }
        if (type instanceof Type.Row row) {
            return row.fields().stream()
                    .map(field -> quoted(field.name()) + " " + of(field))
                    .collect(Collectors.joining(", ", "row<", ">"));
        }
        return ((Type.Scalar) type).name().toLowerCase(Locale.ROOT);
    }

    /** Throws {@link IllegalArgumentException} unless SQL can tell a name from those in {@code taken}, then adds it. */
    public static void claimName(String name, Map<String, String> taken) {
        if (name.isBlank() || name.length() > 255 || name.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException(
                    "a name must have 1 to 255 characters, none of them a control character");
        }
        String other = taken.putIfAbsent(name.toLowerCase(Locale.ROOT), name);
        if (other != null) {
            throw new IllegalArgumentException(
                    other.equals(name)
                            ? "the name \"" + name + "\" is used twice"
                            : "\"" + name + "\" and \"" + other + "\" differ only in case, which SQL engines ignore");
        }
    }

    private static String quoted(String name) {
        return WORD.matcher(name).matches() ? name : '"' + name.replace("\"", "\"\"") + '"';
    }

    private Field field(String name, int depth) {
        if (depth > MAX_NESTING) {
            throw new IllegalArgumentException("a type may be nested " + MAX_NESTING + " levels deep at most");
        }
        Type type = type(depth);
        return new Field(0, name, type, take(NOT_NULL) != null);
    }

    private Type type(int depth) {
        Matcher word = take(WORD);
        if (word == null) {
            throw expected("a type");
        }
        String name = word.group().toLowerCase(Locale.ROOT);
        return switch (name) {
            case "decimal" -> decimal();
            case "list", "map", "row" -> {
                expect("<", "\"<\", as in list<string>, map<string,int> or row<id long, name string>");
                Type type = name.equals("list")
                        ? new Type.ListOf(field("element", depth + 1))
                        : name.equals("map") ? map(depth + 1) : row(depth + 1);
                expect(">", "\">\"");
                yield type;
            }
            default -> {
                if (!NAMES.contains(name)) {
                    throw unknown(word, name);
                }
                yield Type.Scalar.valueOf(name.toUpperCase(Locale.ROOT));
            }
        };
    }

    private Type decimal() {
        Matcher sizes = take(DECIMAL);
        if (sizes == null) {
            throw expected("precision and scale, as in decimal(12,2),");
        }
        int precision = Integer.parseInt(sizes.group(1));
        int scale = sizes.group(2) == null ? 0 : Integer.parseInt(sizes.group(2));
        if (precision < 1 || precision > MAX_PRECISION || scale > precision) {
            throw new IllegalArgumentException("bad type \"" + text + "\": a decimal has 1 to " + MAX_PRECISION
                    + " digits, and no more than that after the point");
        }
        return new Type.Decimal(precision, scale);
    }

    private Type map(int depth) {
        if (field("key", depth).type() != Type.Scalar.STRING) {
            throw new IllegalArgumentException("bad type \"" + text + "\": the keys of a map are strings");
        }
        expect(",", "\",\"");
        return new Type.MapOf(new Field(0, "key", Type.Scalar.STRING, true), field("value", depth));
    }

    private Type row(int depth) {
        List<Field> fields = new ArrayList<>();
        Map<String, String> taken = new HashMap<>();
        do {
            Matcher quoted = take(QUOTED);
            Matcher name = quoted == null ? take(WORD) : quoted;
            if (name == null) {
                throw expected("a field's name, in double quotes if it is not a plain word,");
            }
            String fieldName = quoted == null ? name.group() : name.group(1).replace("\"\"", "\"");
            claimName(fieldName, taken);
            fields.add(field(fieldName, depth));
        } while (take(","));
        return new Type.Row(List.copyOf(fields));
    }

    private IllegalArgumentException unknown(Matcher word, String name) {
        String hint = Optional.ofNullable(SQL_NAMES.get(name))
                .or(() -> Spelling.nearest(name, NAMES))
                .map(meant -> "did you mean \"" + text.substring(0, word.start()) + meant + text.substring(word.end())
                        + "\"?")
                .orElse("the types are " + String.join(", ", NAMES));
        return new IllegalArgumentException("unknown type \"" + text + "\"; " + hint);
    }

    private void expect(String symbol, String description) {
        if (!take(symbol)) {
            throw expected(description);
        }
    }

    private boolean take(String symbol) {
        skipBlanks();
        boolean found = text.startsWith(symbol, at);
        at += found ? symbol.length() : 0;
        return found;
    }

    private @Nullable Matcher take(Pattern pattern) {
        skipBlanks();
        Matcher matcher = pattern.matcher(text).region(at, text.length());
        if (!matcher.lookingAt()) {
            return null;
        }
        at = matcher.end();
        return matcher;
    }

    private void skipBlanks() {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
    }

    private IllegalArgumentException expected(String what) {
        return new IllegalArgumentException(
                "bad type \"" + text + "\": expected " + what + " at character " + (at + 1));
    }
}

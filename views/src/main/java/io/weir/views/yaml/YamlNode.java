package io.weir.views.yaml;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/**
 * A place in a YAML file. A scalar has no type until it is read as one, so {@code NO} is text where text is wanted.
 * Every read throws {@link ConfigException} with the file, the line and the {@link #in context}.
 *
 * <p>In a value, {@code ${NAME}} is a variable of the environment, and <code>$${</code> is a literal <code>${</code>.
 * Errors show the reference, never the variable's value.
 */
public final class YamlNode {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\$\\{|\\$\\{([A-Za-z_]\\w*)}");
    private static final Pattern INTEGER = Pattern.compile("[-+]?\\d[\\d_]{0,17}+\\d?");
    private static final int SHORTEST_SECRET = 4;

    private final Source source;
    private final Node node;
    private final String key;
    private final int line;
    private final String context;

    private YamlNode(Source source, Node node, String key, int line, String context) {
        this.source = source;
        this.node = node;
        this.key = key;
        this.line = line;
        this.context = context;
    }

    /** The root of a file. An empty file is an empty mapping. */
    public static YamlNode read(Path file, Map<String, String> environment) {
        try {
            return parse(file, YamlText.read(file), environment);
        } catch (IOException e) {
            throw new ConfigException(file + ": " + describe(e));
        }
    }

    /** The root of a text, as if it had been read from {@code file}. */
    public static YamlNode parse(Path file, String text, Map<String, String> environment) {
        Node root = YamlSyntax.parse(file.toString(), YamlText.clean(file.toString(), text));
        return new YamlNode(new Source(file, environment), root, "", lineOf(root), "");
    }

    /** The root of the file that this scalar names. */
    public YamlNode include() {
        Path file = path();
        try {
            return parse(file, YamlText.read(file), source.environment()).in(context);
        } catch (IOException e) {
            throw error(file + ": " + describe(e));
        }
    }

    /** The text of another kind of file, which this node is blamed for, with plain line ends. */
    public String fileText(Path file) {
        try {
            return YamlText.plain(YamlText.read(file));
        } catch (IOException e) {
            throw error(file + ": " + describe(e));
        }
    }

    /** This node with other words before its errors and its children's, such as {@code view orders, column id}. */
    public YamlNode in(String newContext) {
        return new YamlNode(source, node, key, line, newContext);
    }

    public ConfigException error(String problem) {
        String safe = problem;
        if (node instanceof ScalarNode scalar) {
            for (Matcher found = VARIABLE.matcher(scalar.getValue()); found.find(); ) {
                String value =
                        found.group(1) == null ? null : source.environment().get(found.group(1));
                if (value != null && value.length() >= SHORTEST_SECRET) {
                    safe = Pattern.compile(Pattern.quote(value), Pattern.CASE_INSENSITIVE)
                            .matcher(safe)
                            .replaceAll(Matcher.quoteReplacement(found.group()));
                } else if (value != null) {
                    safe = safe.replace('"' + value + '"', '"' + found.group() + '"');
                }
            }
        }
        return new ConfigException(place() + ": " + (context.isEmpty() ? "" : context + ": ") + safe);
    }

    /** Such as {@code weir.yaml:14}. */
    public String place() {
        return source.file() + ":" + line;
    }

    public boolean isMap() {
        return node instanceof MappingNode;
    }

    public boolean isList() {
        return node instanceof SequenceNode;
    }

    public boolean isScalar() {
        return node instanceof ScalarNode;
    }

    /** Whether this is a scalar without quotes. */
    public boolean isPlain() {
        return node instanceof ScalarNode scalar && scalar.isPlain();
    }

    /** Whether this is nothing, {@code ~} or {@code null}, without quotes. */
    public boolean isNull() {
        return isPlain() && Set.of("", "~", "null").contains(((ScalarNode) node).getValue());
    }

    public String text() {
        if (!(node instanceof ScalarNode scalar)) {
            throw mistake("expected a single value, found " + found() + "; if it is text, put it in quotes");
        }
        if (scalar.isPlain() && scalar.getValue().isEmpty()) {
            throw mistake("a value is missing");
        }
        return VARIABLE.matcher(scalar.getValue()).replaceAll(found -> {
            String value = found.group(1) == null ? "${" : source.environment().get(found.group(1));
            if (value == null) {
                throw mistake("the environment variable " + found.group(1) + " is not set");
            }
            return Matcher.quoteReplacement(value);
        });
    }

    /** Reads the text with a parser whose {@link IllegalArgumentException} has a message for the user. */
    public <T> T as(Function<String, T> parser) {
        String text = text();
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw error(String.valueOf(e.getMessage()));
        }
    }

    public boolean bool() {
        return switch (text().toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw mistake("expected true or false, found " + found());
        };
    }

    /** A whole number, with both bounds included. */
    public int integer(int least, int most) {
        String text = text().strip();
        if (INTEGER.matcher(text).matches()) {
            double value = Double.parseDouble(text.replace("_", ""));
            if (value >= least && value <= most) {
                return (int) value;
            }
        }
        String range = most == Integer.MAX_VALUE ? "of " + least + " or more" : "from " + least + " to " + most;
        throw mistake("expected a whole number " + range + ", found " + found());
    }

    /** Longer than zero. */
    public Duration duration() {
        return Duration.ofMillis(positive(text -> Quantities.duration(text).toMillis()));
    }

    /** A size of at least one byte. */
    public long bytes() {
        return positive(Quantities::bytes);
    }

    /** A relative path starts at the folder of this node's file. */
    public Path path() {
        try {
            return source.file().resolveSibling(text()).normalize();
        } catch (InvalidPathException e) {
            throw mistake(found() + " is not a path");
        }
    }

    public String oneOf(String... choices) {
        String text = text();
        for (String choice : choices) {
            if (choice.equalsIgnoreCase(text)) {
                return choice;
            }
        }
        throw mistake("unknown value " + found() + Spelling.hint(text, List.of(choices)));
    }

    /** The constant whose name is the text, in any case. */
    public <E extends Enum<E>> E choice(Class<E> type) {
        String[] names = Stream.of(type.getEnumConstants())
                .map(constant -> constant.name().toLowerCase(Locale.ROOT))
                .toArray(String[]::new);
        return Enum.valueOf(type, oneOf(names).toUpperCase(Locale.ROOT));
    }

    /** The items of a list. Nothing counts as no items, and a single value as one. */
    public List<YamlNode> list() {
        if (node instanceof SequenceNode sequence) {
            return sequence.getValue().stream()
                    .map(item -> new YamlNode(source, item, key, lineOf(item), context))
                    .toList();
        }
        if (isMap()) {
            throw mistake("expected a list, found a mapping; start each item with \"- \"");
        }
        return isNull() ? List.of() : List.of(this);
    }

    /** A mapping whose keys the user chooses, in the file's order. Each value has the line of its key. */
    public Map<String, YamlNode> entries() {
        if (isNull()) {
            return Map.of();
        }
        if (!(node instanceof MappingNode mapping)) {
            throw mistake("expected keys with values, found " + (isList() ? "a list" : "a single value"));
        }
        Map<String, YamlNode> entries = new LinkedHashMap<>();
        for (NodeTuple entry : mapping.getValue()) {
            if (!(entry.getKeyNode() instanceof ScalarNode name)) {
                throw mistake("a key must be a single value");
            }
            YamlNode value = new YamlNode(source, entry.getValueNode(), name.getValue(), lineOf(name), context);
            YamlNode first = entries.putIfAbsent(name.getValue(), value);
            if (first != null) {
                throw value.error("duplicate key \"" + name.getValue() + "\"; the first is on line " + first.line);
            }
        }
        return entries;
    }

    /** A mapping that may have only these keys. */
    public YamlMap map(String... validKeys) {
        Map<String, YamlNode> entries = entries();
        List<String> valid = List.of(validKeys);
        entries.forEach((name, value) -> {
            int colon = name.indexOf(':');
            if (colon > 0) {
                throw value.error("YAML needs a space after \"" + name.substring(0, colon + 1) + "\"");
            }
            if (!valid.contains(name)) {
                throw value.error("unknown key \"" + name + "\"" + Spelling.hint(name, valid));
            }
        });
        return new YamlMap(this, entries);
    }

    private long positive(Function<String, Long> parser) {
        String text = text();
        long value;
        try {
            value = parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw mistake(String.valueOf(e.getMessage()));
        }
        if (value == 0) {
            throw mistake("must be more than zero");
        }
        return value;
    }

    private ConfigException mistake(String problem) {
        return error(key.isEmpty() ? problem : key + ": " + problem);
    }

    private String found() {
        if (node instanceof ScalarNode scalar) {
            return "\"" + scalar.getValue() + "\"";
        }
        return isList() ? "a list" : "a mapping";
    }

    private static int lineOf(Node node) {
        return node.getStartMark().map(Mark::getLine).orElse(0) + 1;
    }

    private static String describe(IOException failure) {
        if (failure instanceof NoSuchFileException) {
            return "no such file";
        }
        return "cannot be read: "
                + (failure instanceof AccessDeniedException ? "permission denied" : failure.getMessage());
    }

    private record Source(Path file, Map<String, String> environment) {}
}

package io.weir.views.yaml;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.CollectionNode;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.schema.FailsafeSchema;

/** Parses YAML, and shows the quotes wherever YAML would refuse or misread a value that has none. */
final class YamlSyntax {
    private static final Pattern VALUE_START = Pattern.compile("\\w: +|^ *- +|[\\[,] *");
    private static final Pattern SECRET = Pattern.compile("token|secret|password|access_key");
    private static final Pattern NESTED_TYPE = Pattern.compile("(?i)(list|map|row) *<.*");

    private final String name;
    private final Set<Node> checked = Collections.newSetFromMap(new IdentityHashMap<>());
    private String text;

    private YamlSyntax(String name, String text) {
        this.name = name;
        this.text = text;
    }

    static Node parse(String name, String text) {
        try {
            YamlSyntax syntax = new YamlSyntax(name, text);
            Node root = syntax.parse();
            syntax.check(root, false);
            return root;
        } catch (StackOverflowError e) {
            throw new ConfigException(name + ": is nested too deeply");
        }
    }

    private Node parse() {
        while (true) {
            try {
                return compose(text);
            } catch (MarkedYamlEngineException e) {
                int at = index(text, e.getProblemMark());
                if (!text.startsWith("\t", at)) {
                    throw explain(e, at);
                }
                // YAML allows a tab between tokens, and the library does not.
                text = text.substring(0, at) + " " + text.substring(at + 1);
            } catch (ReaderException e) {
                throw error(
                        Math.max(0, text.indexOf(e.getCodePoint())),
                        String.format(Locale.ROOT, "YAML does not allow the character U+%04X", e.getCodePoint()));
            } catch (YamlEngineException e) {
                throw new ConfigException(name + ": is not valid YAML: " + e.getMessage());
            }
        }
    }

    private static Node compose(String text) {
        LoadSettings settings = LoadSettings.builder()
                .setSchema(new FailsafeSchema())
                // One buffer for all, as the library fails on a surrogate pair at a buffer's end.
                .setBufferSize(text.length() + 2)
                .build();
        return new Compose(settings)
                .composeString(text)
                .orElseGet(() -> new ScalarNode(Tag.NULL, "", ScalarStyle.PLAIN));
    }

    /** Tries quotes around each value that begins before the fault, and suggests those that get past it. */
    private ConfigException explain(MarkedYamlEngineException failure, int at) {
        int lineStart = text.lastIndexOf('\n', at - 1) + 1;
        Matcher starts = VALUE_START.matcher(text).region(lineStart, at);
        while (starts.find()) {
            int start = starts.end();
            String before = text.substring(lineStart, start);
            boolean inFlow = before.contains("{") || before.contains("[");
            int end = valueEnd(start, inFlow);
            String value = text.substring(start, end);
            boolean structure = value.matches("[{\\[].*") || value.matches("\\w+:( .*)?");
            if (!value.isEmpty() && at <= end && !structure && quotesMend(start, end)) {
                return needsQuotes(start, end);
            }
        }
        int from = index(text, failure.getContextMark());
        boolean elsewhere =
                failure.getContextMark().isPresent() && YamlText.lineAt(text, from) != YamlText.lineAt(text, at);
        // The library quotes the word it stumbled on only for aliases, and that word may be a secret.
        String problem = failure.getProblem().replaceFirst("(undefined alias).*", "$1");
        String context =
                elsewhere ? " (" + failure.getContext() + " from line " + YamlText.lineAt(text, from) + ")" : "";
        return error(
                at, "this is not valid YAML: " + problem + context + "; check the indentation, brackets and quotes");
    }

    private boolean quotesMend(int start, int end) {
        String head = text.substring(0, start) + "\"\"";
        String mended = head + text.substring(end);
        try {
            compose(mended);
            return true;
        } catch (MarkedYamlEngineException e) {
            int next = index(mended, e.getProblemMark());
            return next < start || (next > head.length() + 1 && next < mended.length());
        }
    }

    /** Finds the values that YAML accepts but reads as something else. */
    private void check(Node node, boolean inFlow) {
        if (!checked.add(node)) {
            return;
        }
        boolean tagged = !Set.of(Tag.STR, Tag.NULL, Tag.MAP, Tag.SEQ).contains(node.getTag());
        if (node instanceof ScalarNode scalar) {
            int start = index(text, node.getStartMark());
            boolean negation = text.startsWith("!", start) && !text.startsWith("!!str", start);
            if (tagged || negation || (inFlow && scalar.isPlain() && isCutShort(scalar.getValue()))) {
                throw needsQuotes(start, valueEnd(start, inFlow));
            }
            return;
        }
        boolean flow = node instanceof CollectionNode<?> collection && collection.getFlowStyle() == FlowStyle.FLOW;
        if (node instanceof SequenceNode sequence) {
            sequence.getValue().forEach(item -> check(item, flow));
        } else if (node instanceof MappingNode mapping) {
            Node previous = null;
            for (NodeTuple entry : mapping.getValue()) {
                int keyEnd = index(text, entry.getKeyNode().getEndMark());
                if (flow && previous instanceof ScalarNode scalar && scalar.isPlain() && !hasColon(entry, keyEnd)) {
                    throw needsQuotes(index(text, previous.getStartMark()), keyEnd);
                }
                previous = entry.getValueNode();
                check(previous, flow);
            }
        }
    }

    private boolean hasColon(NodeTuple entry, int keyEnd) {
        return text.substring(keyEnd).stripLeading().startsWith(":")
                || (entry.getKeyNode() instanceof ScalarNode key
                        && key.getValue().matches("\\w+:.*"));
    }

    private static boolean isCutShort(String value) {
        return count(value, '(') > count(value, ')')
                || (NESTED_TYPE.matcher(value).matches() && count(value, '<') > count(value, '>'));
    }

    private static long count(String value, char wanted) {
        return value.chars().filter(c -> c == wanted).count();
    }

    /** Where a person would say that the value ends. */
    private int valueEnd(int start, boolean inFlow) {
        int lineEnd = text.indexOf('\n', start);
        String rest =
                text.substring(start, lineEnd < 0 ? text.length() : lineEnd).replaceFirst(" #.*", "");
        boolean type = NESTED_TYPE.matcher(rest).matches();
        int end = 0;
        for (int depth = 0; end < rest.length(); end++) {
            char c = rest.charAt(end);
            if (inFlow && depth == 0 && ",]}".indexOf(c) >= 0) {
                break;
            }
            if ("([{".indexOf(c) >= 0 || (type && c == '<')) {
                depth++;
            } else if (")]}".indexOf(c) >= 0 || (type && c == '>')) {
                depth--;
            }
        }
        return start + rest.substring(0, end).stripTrailing().length();
    }

    private ConfigException needsQuotes(int start, int end) {
        String value = text.substring(start, end);
        String before = text.substring(text.lastIndexOf('\n', start - 1) + 1, start);
        boolean reference = value.matches("\\$\\{\\w+}|\\*");
        if (!reference && SECRET.matcher(before + value).find()) {
            return error(start, "YAML needs quotes around a value on this line");
        }
        String quoted = value.contains("\"") || value.contains("\\")
                ? "'" + value.replace("'", "''") + "'"
                : "\"" + value + "\"";
        return error(start, "YAML needs quotes around this value: write " + quoted);
    }

    private ConfigException error(int at, String problem) {
        return new ConfigException(name + ":" + YamlText.lineAt(text, at) + ": " + problem);
    }

    private static int index(String text, Optional<Mark> mark) {
        return mark.map(found -> text.offsetByCodePoints(0, found.getIndex())).orElse(0);
    }
}

package io.weir.views;

import com.fasterxml.jackson.databind.node.TextNode;
import io.weir.views.extract.InvalidViewException;
import io.weir.views.extract.ViewRows;
import io.weir.views.json.JsonPath;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.Explode;
import io.weir.views.spec.FailurePolicy;
import io.weir.views.spec.ParseSpec;
import io.weir.views.spec.ViewSpec;
import io.weir.views.text.CsvStyle;
import io.weir.views.type.EventTime;
import io.weir.views.type.Field;
import io.weir.views.type.PartitionField;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.type.Unique;
import io.weir.views.yaml.ConfigException;
import io.weir.views.yaml.Spelling;
import io.weir.views.yaml.YamlMap;
import io.weir.views.yaml.YamlNode;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one view or schema from YAML, and compiles it once, so that every mistake is found with its line. */
final class ViewSpecParser {
    private static final int MAX_STEPS = 16;
    private static final int MAX_LATENESS_DAYS = 3650;
    private static final Pattern LITERAL = Pattern.compile("true|false|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");
    private static final String[] COLUMN_KEYS = {
        "name",
        "type",
        "path",
        "header",
        "key",
        "timestamp",
        "expr",
        "format",
        "zone",
        "year_from",
        "round",
        "default",
        "on_error",
        "output"
    };

    private final String context;
    private final Map<String, BiFunction<String, String, ConfigException>> columnErrors = new HashMap<>();

    private ViewSpecParser(String context) {
        this.context = context;
    }

    static ViewSpec view(String name, YamlNode declaration) {
        ViewSpecParser reader = new ViewSpecParser("view " + name);
        YamlNode node = declaration.in(reader.context);
        return reader.readView(name, node.isScalar() && !node.isNull() ? node.include() : node);
    }

    static ViewSpec schema(YamlNode declaration, int version) {
        ViewSpecParser reader = new ViewSpecParser("schema");
        YamlNode node = declaration.in(reader.context);
        List<ColumnSpec> columns = new ArrayList<>();
        (node.isScalar() ? node.include() : node)
                .entries()
                .forEach((name, field) -> columns.add(reader.readField(name, field.in("schema, field " + name))));
        return reader.compiled(
                ViewSpec.records(version, ViewSpec.Origin.SCHEMA, columns), (key, problem) -> node.error(problem));
    }

    private ViewSpec readView(String name, YamlNode node) {
        YamlMap view = node.map(
                "version",
                "required",
                "parse",
                "explode",
                "columns",
                "where",
                "partition_by",
                "sort_by",
                "csv",
                "event_time",
                "lateness",
                "backfill",
                "unique",
                "on_error",
                "limits");
        Optional<Explode> explode = view.find("explode")
                .map(levels -> items(levels, ViewSpecParser::explodeLevel))
                .map(Explode::new);
        List<ColumnSpec> columns = view.require("columns").list().stream()
                .map(column -> readColumn(column, explode.isPresent()))
                .toList();
        List<String> partitionBy = view.find("partition_by").map(YamlNode::list).orElse(List.of()).stream()
                .map(level -> level.as(PartitionField::parse).text())
                .toList();
        Unique unique = null;
        if (view.find("unique").isPresent()) {
            UniqueParser parser = new UniqueParser(view.require("unique"), columns);
            unique = parser.read();
            columns = parser.columnsFor(unique);
            columnErrors.putIfAbsent(Unique.DELETE, parser::deleteError);
        }
        ViewSpec spec = new ViewSpec(
                name,
                view.find("version")
                        .map(version -> version.integer(1, Integer.MAX_VALUE))
                        .orElse(1),
                ViewSpec.Origin.VIEW,
                true,
                policy(view),
                view.find("parse")
                        .map(steps -> items(steps, ViewSpecParser::parseStep))
                        .orElse(null),
                explode.orElse(null),
                columns,
                view.find("where").map(where -> where.text().strip()).orElse(null),
                partitionBy,
                List.of(),
                view.find("sort_by")
                        .map(names -> names.list().stream().map(YamlNode::text).toList())
                        .filter(names -> !names.isEmpty())
                        .orElse(null),
                view.find("csv").map(style -> style.choice(CsvStyle.class)).orElse(null),
                eventTime(view, columns),
                view.find("backfill")
                        .map(YamlNode::bool)
                        .filter(wanted -> wanted)
                        .orElse(null),
                unique,
                null);
        return compiled(spec.numbered(), view::error);
    }

    private static @Nullable EventTime eventTime(YamlMap view, List<ColumnSpec> columns) {
        String name = view.find("event_time").map(YamlNode::text).orElse(null);
        if (name == null) {
            if (view.find("lateness").isPresent()) {
                throw view.error("lateness", "lateness needs event_time, which names a timestamp column");
            }
            return null;
        }
        List<String> times = columns.stream()
                .filter(column -> !column.helper() && column.field().type() == Type.Scalar.TIMESTAMP)
                .map(ColumnSpec::name)
                .toList();
        if (!times.contains(name)) {
            throw view.error(
                    "event_time",
                    "event_time: the table has no timestamp column \"" + name + "\"" + Spelling.hint(name, times));
        }
        Duration lateness = view.find("lateness").map(YamlNode::duration).orElse(Duration.ZERO);
        if (lateness.toDays() > MAX_LATENESS_DAYS) {
            throw view.error("lateness", "lateness: must be at most " + MAX_LATENESS_DAYS + "d");
        }
        return new EventTime(name, lateness.toMillis());
    }

    /** One item, or a list of at least one. */
    private static <T> List<T> items(YamlNode node, Function<YamlNode, T> reader) {
        List<YamlNode> items = node.isList() ? node.list() : List.of(node);
        if (items.isEmpty() || items.size() > MAX_STEPS) {
            throw node.error("expected 1 to " + MAX_STEPS + " paths, found " + items.size());
        }
        return items.stream().map(reader).toList();
    }

    private static Explode.Level explodeLevel(YamlNode node) {
        if (!node.isMap()) {
            return new Explode.Level(null, path(node));
        }
        YamlMap level = node.map("as", "path");
        String name = level.find("as").map(YamlNode::text).orElse(null);
        if (name != null && !name.matches("[A-Za-z_]\\w*")) {
            throw level.error("as", "as: a name is a letter or '_', and then letters, digits and '_'");
        }
        return new Explode.Level(name, path(level.require("path")));
    }

    private static ParseSpec parseStep(YamlNode node) {
        if (!node.isMap()) {
            return new ParseSpec(path(node), List.of());
        }
        YamlMap step = node.map("path", "encoding");
        List<ParseSpec.Encoding> encoding = step.find("encoding")
                .map(names -> items(names, name -> name.choice(ParseSpec.Encoding.class)))
                .orElse(List.of());
        if (!encoding.isEmpty() && encoding.get(0) != ParseSpec.Encoding.BASE64) {
            throw step.error(
                    "encoding",
                    "encoding: they are undone in order, and a string holds bytes only as base64; write [base64, "
                            + encoding.get(0).label() + "]");
        }
        return new ParseSpec(path(step.require("path")), encoding);
    }

    private static FailurePolicy policy(YamlMap view) {
        Optional<YamlMap> limits =
                view.find("limits").map(node -> node.map("max_partitions", "max_memory", "max_time"));
        return new FailurePolicy(
                view.find("required").map(YamlNode::bool).orElse(false),
                view.find("on_error").map(node -> node.oneOf("reject", "fail")).equals(Optional.of("fail")),
                limits.flatMap(map -> map.find("max_partitions"))
                        .map(node -> node.integer(1, Integer.MAX_VALUE))
                        .orElse(FailurePolicy.DEFAULTS.maxPartitions()),
                limits.flatMap(map -> map.find("max_memory"))
                        .map(YamlNode::bytes)
                        .orElse(FailurePolicy.DEFAULTS.maxMemoryBytes()),
                limits.flatMap(map -> map.find("max_time"))
                        .map(node -> node.duration().toMillis())
                        .orElse(FailurePolicy.DEFAULTS.maxTimeMillis()));
    }

    private ColumnSpec readColumn(YamlNode node, boolean exploded) {
        if (!node.isMap()) {
            throw node.error("a column is written like {name: id, type: string}");
        }
        YamlNode named = node.entries().get("name");
        YamlMap column = (named == null ? node : node.in(context + ", column " + named.text())).map(COLUMN_KEYS);
        String name = column.require("name").text();
        List<String> sources = Stream.of("path", "header", "key", "timestamp", "expr")
                .filter(source -> Set.of("key", "timestamp").contains(source)
                        ? isSet(column, source)
                        : column.find(source).isPresent())
                .toList();
        if (sources.size() > 1) {
            throw column.error(sources.get(1), "has both " + sources.get(0) + " and " + sources.get(1) + "; keep one");
        }
        if (sources.isEmpty() && exploded) {
            String member = JsonPath.of(name).toString().substring(1);
            throw column.error(
                    "name",
                    "with explode a column needs a path: \"@" + member + "\" for the element's, or \"$" + member
                            + "\" for the message's");
        }
        String path = sources.isEmpty()
                ? JsonPath.of(name).toString()
                : column.find("path").map(ViewSpecParser::path).orElse(null);
        return readOptions(name, column, path);
    }

    private static boolean isSet(YamlMap column, String flag) {
        return column.find(flag).map(YamlNode::bool).orElse(false);
    }

    private ColumnSpec readField(String name, YamlNode node) {
        if (node.isMap()) {
            return readOptions(
                    name,
                    node.map("type", "format", "zone", "year_from", "round", "default"),
                    JsonPath.of(name).toString());
        }
        columnErrors.put(name, (key, problem) -> node.error(problem));
        return ColumnSpec.of(node.as(type -> TypeText.parse(name, type)));
    }

    private ColumnSpec readOptions(String name, YamlMap column, @Nullable String path) {
        columnErrors.put(name, column::error);
        return new ColumnSpec(
                name,
                TypeText.of(column.require("type").<Field>as(type -> TypeText.parse(name, type))),
                List.of(),
                path,
                column.find("header").map(YamlNode::text).orElse(null),
                isSet(column, "key"),
                isSet(column, "timestamp"),
                column.find("expr").map(expr -> expr.text().strip()).orElse(null),
                column.find("format")
                        .map(formats ->
                                formats.list().stream().map(YamlNode::text).toList())
                        .filter(formats -> !formats.isEmpty())
                        .orElse(null),
                column.find("zone").map(YamlNode::text).orElse(null),
                column.find("year_from").map(year -> year.integer(1, 9900)).orElse(null),
                column.find("round").map(ViewSpecParser::rounding).orElse(null),
                column.find("default")
                        .filter(value -> !value.isNull())
                        .map(value -> json(value, 0))
                        .orElse(null),
                column.find("on_error")
                        .map(node -> node.oneOf("reject", "set_null"))
                        .equals(Optional.of("set_null")),
                !column.find("output").map(YamlNode::bool).orElse(true));
    }

    private static RoundingMode rounding(YamlNode node) {
        String name = node.oneOf("half_up", "half_even", "half_down", "up", "down", "ceiling", "floor");
        return RoundingMode.valueOf(name.toUpperCase(Locale.ROOT));
    }

    private static String path(YamlNode node) {
        return node.as(JsonPath::parse).toString();
    }

    /** Keeps the digits of a number as they are, for the column's type to read. */
    private static String json(YamlNode node, int depth) {
        if (depth > TypeText.MAX_NESTING) {
            throw node.error("default: is nested too deeply");
        }
        if (node.isMap()) {
            return node.entries().entrySet().stream()
                    .map(entry -> TextNode.valueOf(entry.getKey()) + ":" + json(entry.getValue(), depth + 1))
                    .collect(Collectors.joining(",", "{", "}"));
        }
        if (node.isList()) {
            return node.list().stream().map(item -> json(item, depth + 1)).collect(Collectors.joining(",", "[", "]"));
        }
        if (node.isNull()) {
            return "null";
        }
        return node.isPlain() && LITERAL.matcher(node.text()).matches()
                ? node.text()
                : TextNode.valueOf(node.text()).toString();
    }

    private ViewSpec compiled(ViewSpec view, BiFunction<String, String, ConfigException> viewErrors) {
        try {
            ViewRows.check(view);
            return view;
        } catch (InvalidViewException e) {
            throw columnErrors.getOrDefault(e.column(), viewErrors).apply(e.key(), String.valueOf(e.getMessage()));
        }
    }
}

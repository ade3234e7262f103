package io.weir.views;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.weir.lake.layout.Layout;
import io.weir.lake.topic.InputRules;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.Topics;
import io.weir.views.extract.InvalidViewException;
import io.weir.views.extract.ViewRows;
import io.weir.views.json.JsonPath;
import io.weir.views.lint.ViewLint;
import io.weir.views.schema.PayloadSchema;
import io.weir.views.schema.PayloadType;
import io.weir.views.schema.RecordColumns;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.SchemaEvolution;
import io.weir.views.spec.ViewName;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.yaml.YamlNode;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The schema and the views of a topic, with every version that it has had. docs/views.md gives the stored form. */
public final class Tables {
    public static final Tables NONE = new Tables(List.of(), List.of());

    private final List<ViewSpec> views;

    /** The folders of the versions that were dropped. Their specs stay, so that no later version takes their number. */
    private final List<String> dropped;

    private Tables(List<ViewSpec> views, List<String> dropped) {
        for (ViewSpec view : views) {
            if (view.active() && dropped.contains(folder(view))) {
                throw new IllegalArgumentException("view " + view.name() + ": version " + view.version()
                        + " was dropped, and cannot come back; raise its version to " + (view.version() + 1));
            }
            if (view.unique() != null) {
                ViewName.checkChanges(
                        view.name(), views.stream().map(ViewSpec::name).toList());
            }
        }
        this.dropped = dropped;
        this.views = views.stream()
                .sorted(Comparator.comparing(ViewSpec::name).thenComparingInt(ViewSpec::version))
                .toList();
    }

    /**
     * Reads and checks what a topic has under the keys {@code schema}, {@code schema_version} and {@code views}.
     *
     * @throws ConfigException with the file and line of a mistake
     */
    public static Tables read(@Nullable YamlNode schema, @Nullable YamlNode schemaVersion, @Nullable YamlNode views) {
        List<ViewSpec> specs = new ArrayList<>();
        if (schema != null && !schema.isNull()) {
            specs.add(ViewSpecParser.schema(
                    schema, schemaVersion == null ? 1 : schemaVersion.integer(1, Integer.MAX_VALUE)));
        } else if (schemaVersion != null) {
            throw schemaVersion.error("schema_version needs a schema");
        }
        Map<String, YamlNode> declarations = views == null ? Map.of() : views.entries();
        declarations.forEach((name, declaration) -> {
            try {
                ViewName.check(name, specs.stream().map(ViewSpec::name).toList());
            } catch (IllegalArgumentException e) {
                throw declaration.in("view " + name).error(String.valueOf(e.getMessage()));
            }
            specs.add(ViewSpecParser.view(name, declaration));
        });
        try {
            return new Tables(specs, List.of());
        } catch (IllegalArgumentException e) {
            throw requireNonNull(views).error(String.valueOf(e.getMessage()));
        }
    }

    public static Tables of(TopicDefinition definition) {
        return fromJson(definition.tables());
    }

    public static Tables fromJson(JsonNode stored) {
        if (stored.isEmpty()) {
            return NONE;
        }
        try {
            Stored read = Stored.MAPPER.treeToValue(stored, Stored.class);
            return new Tables(read.views(), Objects.requireNonNullElse(read.dropped(), List.of()));
        } catch (JsonProcessingException e) {
            throw new IllegalStateException(
                    "a topic's stored views are damaged, or from a newer Weir: " + e.getOriginalMessage(), e);
        }
    }

    /**
     * What to store when a topic is declared. Applying the same declaration again changes nothing. A schema that came
     * from {@link #withClientSchema} stays if the declaration has none.
     *
     * @throws IllegalArgumentException with a message for the user, if a change needs a higher version
     */
    public static JsonNode evolve(@Nullable JsonNode stored, JsonNode declared) {
        Tables wanted = fromJson(declared);
        if (stored == null) {
            return wanted.toJson();
        }
        Tables before = fromJson(stored);
        return new Tables(SchemaEvolution.apply(before.views, wanted.activeViews()), before.dropped).toJson();
    }

    /** What declaring a topic does to its definition in the lake. */
    public static Topics.Change declaring(TopicDefinition declared) {
        return stored -> {
            TopicDefinition topic =
                    declared.withTables(evolve(stored == null ? null : stored.tables(), declared.tables()));
            InputRules rules = declared.inputOrDefault();
            if (rules.schemas() == null) {
                return topic;
            }
            // Stored messages name their schemas by place, so a new one is added, and none ever moves.
            SchemaText latest = rules.schemas().get(0);
            List<SchemaText> all = new ArrayList<>(Objects.requireNonNullElse(
                    stored == null ? null : stored.inputOrDefault().schemas(), List.of()));
            if (all.isEmpty() || !all.get(all.size() - 1).equals(latest)) {
                all.add(latest);
            }
            topic = topic.withPayloads(
                    topic.payloadFormat(), new InputRules(rules.keepHeaders(), rules.allowNan(), null, all));
            for (SchemaText schema : all) {
                topic = following(topic, PayloadSchema.cached(schema).type());
            }
            return topic;
        };
    }

    /**
     * The topic with room in {@code records} for a type of payload, unless that name is declared for something else.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static TopicDefinition following(TopicDefinition topic, PayloadType type) {
        Tables tables = of(topic);
        Optional<ViewSpec> latest = SchemaEvolution.latest(tables.views, ViewSpec.RECORDS);
        Optional<ViewSpec> active = latest.filter(ViewSpec::active);
        if (tables.declaresRecords()) {
            return topic;
        }
        int version = latest.map(view -> view.active() ? view.version() : view.version() + 1)
                .orElse(1);
        return topic.withTables(tables.withRecords(RecordColumns.widen(active.orElse(null), version, type))
                .toJson());
    }

    /** A topic as if one active version of a view were its only output; or, with none named, its raw Parquet. */
    public static TopicDefinition withOnly(TopicDefinition topic, @Nullable String view, int version) {
        Tables alone = new Tables(
                of(topic).activeViews().stream()
                        .filter(spec -> spec.name().equals(view) && spec.version() == version)
                        .toList(),
                List.of());
        return new TopicDefinition(
                        topic.name(),
                        topic.number(),
                        topic.partitions(),
                        topic.payloadFormat(),
                        topic.key(),
                        false,
                        view == null,
                        alone.toJson())
                .withPayloads(topic.payloadFormat(), topic.input());
    }

    /**
     * These tables with one version dropped, ready to store. To drop it again changes nothing.
     *
     * @throws IllegalArgumentException with a message for the user, if it is unknown or still active
     */
    public Tables without(String view, int version) {
        ViewSpec spec = views.stream()
                .filter(candidate -> candidate.name().equals(view) && candidate.version() == version)
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("there is no version " + version + " of view " + view));
        if (spec.active()) {
            throw new IllegalArgumentException("new messages still go to version " + version + " of view " + view
                    + "; remove the view or raise its version, and run weir apply first");
        }
        return new Tables(
                views,
                Stream.concat(dropped.stream(), Stream.of(folder(spec)))
                        .distinct()
                        .toList());
    }

    /** Where the dropped versions had their files, from the topic's folder. */
    public Set<String> droppedFolders() {
        return views.stream()
                .filter(this::isDropped)
                .flatMap(view -> Layout.foldersOfView(view.name(), view.version()).stream())
                .collect(Collectors.toSet());
    }

    private boolean isDropped(ViewSpec view) {
        return dropped.contains(folder(view));
    }

    private static String folder(ViewSpec view) {
        return Layout.viewFolder(view.name(), view.version());
    }

    /**
     * These tables with a schema that a publisher brings, ready to store. The fields' ids are ignored.
     *
     * @throws IllegalArgumentException with a message for the user, unless it only adds fields to the present schema
     */
    public Tables withClientSchema(List<Field> fields) {
        List<ColumnSpec> columns = fields.stream().map(ColumnSpec::of).toList();
        int version = SchemaEvolution.latest(views, ViewSpec.RECORDS)
                .map(latest -> latest.active() ? latest.version() : latest.version() + 1)
                .orElse(1);
        Tables changed = withRecords(ViewSpec.records(version, ViewSpec.Origin.CLIENT, columns));
        return changed.schema().equals(schema()) ? this : changed;
    }

    /** Whether a schema or a view has the name {@code records}, so that there is no automatic table. */
    public boolean declaresRecords() {
        return activeViews().stream()
                .anyMatch(view -> view.name().equals(ViewSpec.RECORDS) && view.origin() != ViewSpec.Origin.PAYLOAD);
    }

    private Tables withRecords(ViewSpec schema) {
        try {
            ViewRows.check(schema);
        } catch (InvalidViewException e) {
            throw new IllegalArgumentException(
                    "schema" + (e.column() == null ? "" : ", field " + e.column()) + ": " + e.getMessage(), e);
        }
        List<ViewSpec> declared = new ArrayList<>(declared());
        declared.removeIf(view -> view.name().equals(ViewSpec.RECORDS));
        declared.add(schema);
        return new Tables(SchemaEvolution.apply(views, declared), dropped);
    }

    /** The fields that a message must convert to. */
    public Optional<List<Field>> schema() {
        return schemaView()
                .map(view -> view.columns().stream().map(ColumnSpec::field).toList());
    }

    /** Every version of every view that is not dropped, by name and then version. */
    public List<Table> all() {
        return views.stream()
                .filter(view -> !isDropped(view))
                .map(ViewSpec::table)
                .toList();
    }

    /** The version of each view that is declared. */
    public List<ViewSpec> declared() {
        return activeViews().stream()
                .filter(view -> activeViews().stream().noneMatch(view::precedes))
                .toList();
    }

    /** Whether the view's name stands for this version. It does for the highest, unless that is still being filled. */
    public boolean hasName(Table table) {
        List<ViewSpec> versions = views.stream()
                .filter(view -> view.name().equals(table.view()) && !isDropped(view))
                .toList();
        return versions.stream()
                .filter(ViewSpec::active)
                .findFirst()
                .or(() -> versions.stream().reduce((lower, higher) -> higher))
                .filter(named -> named.version() == table.version())
                .isPresent();
    }

    /** These tables once a version is filled, ready to store: it has the view's name, and no earlier one gets messages. */
    public Tables withFilled(ViewSpec filled) {
        boolean declared = declared().stream().anyMatch(view -> folder(view).equals(folder(filled)));
        return new Tables(
                views.stream()
                        .map(view -> declared && view.precedes(filled) ? view.withActive(false) : view)
                        .toList(),
                dropped);
    }

    /** The versions that new messages go to: the declared ones, and those that have the names of any that are being filled. */
    public List<Table> active() {
        return activeViews().stream().map(ViewSpec::table).toList();
    }

    /** The members of a payload that the topic's key, schema and views read, or that the other key path does. */
    public static List<String> namesRead(TopicDefinition topic, @Nullable String keyPath) {
        Stream<JsonPath> keys = Stream.concat(Stream.ofNullable(keyPath), Stream.ofNullable(topic.key()))
                .map(JsonPath::parse);
        return Stream.concat(keys, of(topic).activeViews().stream().flatMap(ViewSpec::paths))
                .filter(path -> !path.relative())
                .flatMap(path -> path.steps().stream().limit(1))
                .flatMap(step -> step instanceof JsonPath.Name name ? Stream.of(name.value()) : Stream.empty())
                .distinct()
                .toList();
    }

    /** What the declared views probably do not mean. */
    public List<String> warnings() {
        return activeViews().stream()
                .flatMap(view -> ViewLint.warnings(view).stream())
                .toList();
    }

    /** An empty object if there are no views. */
    public JsonNode toJson() {
        try {
            // By way of text, so that it equals the tree that is read back from the lake.
            return Stored.MAPPER.readTree(
                    views.isEmpty()
                            ? "{}"
                            : Stored.MAPPER.writeValueAsString(new Stored(views, dropped.isEmpty() ? null : dropped)));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public List<ViewSpec> activeViews() {
        return views.stream().filter(ViewSpec::active).toList();
    }

    Optional<ViewSpec> schemaView() {
        return activeViews().stream()
                .filter(view -> view.origin() == ViewSpec.Origin.SCHEMA || view.origin() == ViewSpec.Origin.CLIENT)
                .findAny();
    }

    record Stored(List<ViewSpec> views, @Nullable List<String> dropped) {
        // An unknown key stays an error: to pass over a newer Weir's option would give wrong rows.
        static final ObjectMapper MAPPER = JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .defaultPropertyInclusion(
                        JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS))
                .build();
    }
}

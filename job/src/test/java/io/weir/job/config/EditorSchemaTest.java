package io.weir.job.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.weir.views.yaml.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds {@code docs/weir.schema.json} and the loader to each other. */
class EditorSchemaTest {
    private static final Path ROOT = Path.of(System.getProperty("weir.root"));
    private static final Path SCHEMA = ROOT.resolve("docs/weir.schema.json");

    /** Each mapping of the schema, and a configuration with a key there that is like no other. */
    private static final Map<String, String> PROBES = Map.ofEntries(
            Map.entry("", "zzzzzz: 1"),
            Map.entry("/properties/s3", "s3: {zzzzzz: 1}"),
            Map.entry("/properties/listen", "listen: {zzzzzz: 1}"),
            Map.entry("/properties/http", "http: {zzzzzz: 1}"),
            Map.entry("/properties/registry", "registry: {zzzzzz: 1}"),
            Map.entry("/definitions/topic/properties/registry", "topics: {t: {registry: {zzzzzz: 1}}}"),
            Map.entry("/properties/kafka", "kafka: {zzzzzz: 1}"),
            Map.entry("/properties/parallelism", "parallelism: {zzzzzz: 1}"),
            Map.entry("/properties/auth/anyOf/2", "auth: {zzzzzz: 1}"),
            Map.entry("/properties/tls", "tls: {zzzzzz: 1}"),
            Map.entry("/properties/limits", "limits: {zzzzzz: 1}"),
            Map.entry("/definitions/compaction/anyOf/2", "compaction: {zzzzzz: 1}"),
            Map.entry("/definitions/token", "auth: {tokens: [{zzzzzz: 1}]}"),
            Map.entry("/definitions/topic", "topics: {t: {zzzzzz: 1}}"),
            Map.entry("/definitions/topic/properties/retention", "topics: {t: {retention: {zzzzzz: 1}}}"),
            Map.entry("/definitions/field", "topics: {t: {schema: {f: {zzzzzz: 1}}}}"),
            Map.entry("/definitions/view", "topics: {t: {views: {v: {zzzzzz: 1}}}}"),
            Map.entry(
                    "/definitions/parse",
                    "topics: {t: {views: {v: {columns: [{name: a, type: int}], parse: [{zzzzzz: 1}]}}}}"),
            Map.entry("/definitions/explode", "topics: {t: {views: {v: {explode: [{zzzzzz: 1}]}}}}"),
            Map.entry("/definitions/column", "topics: {t: {views: {v: {columns: [{zzzzzz: 1}]}}}}"),
            Map.entry(
                    "/definitions/view/properties/unique",
                    "topics: {t: {views: {v: {columns: [{name: a, type: int}], unique: {zzzzzz: 1}}}}}"),
            Map.entry(
                    "/definitions/view/properties/limits",
                    "topics: {t: {views: {v: {columns: [{name: a, type: int}], limits: {zzzzzz: 1}}}}}"));

    private static final ObjectMapper JSON = new ObjectMapper();

    /** A value of each kind. */
    private static final String VALUES = """
            [null, true, -1, 0, 1, 1.5, "zzzzzz", "5s", "1MiB", [], ["zzzzzz"], [["zzzzzz"]], {}, {"zzzzzz": []}]""";

    /** The loader's words for what a schema can express. It also checks paths, types and more, which one cannot. */
    private static final Pattern WRONG_FORM = Pattern.compile(
            "expected (a single value|a list|keys with values|true or false|a whole number|a duration|a size)"
                    + "|unknown (key|value)|the key \"\\w+\" is missing");

    @TempDir
    Path folder;

    @Test
    void everyMappingHasTheLoadersKeys() throws IOException {
        JsonNode schema = JSON.readTree(SCHEMA.toFile());
        assertThat(schema.findValues("additionalProperties"))
                .filteredOn(JsonNode::isBoolean)
                .hasSize(PROBES.size());
        for (Map.Entry<String, String> probe : PROBES.entrySet()) {
            Path file = Files.writeString(folder.resolve("weir.yaml"), "lake: l\n" + probe.getValue());
            String message =
                    catchThrowable(() -> ConfigFile.load(file, Map.of())).getMessage();
            assertThat(schema.at(probe.getKey() + "/properties").fieldNames())
                    .toIterable()
                    .as(probe.getKey())
                    .containsExactlyInAnyOrder(message.split("expected one of ")[1].split(", "));
        }
    }

    @BeforeEach
    void writeCertificate() throws IOException {
        Files.writeString(folder.resolve("order.proto"), "message Order { optional int32 id = 1; }");
        Files.writeString(folder.resolve("server.pem"), "-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----\n");
    }

    @Test
    void theSchemaFlagsEachValueOfTheWrongFormAndNoOther() throws IOException {
        Schema schema = schema();
        List<String> disagreements = new ArrayList<>();
        for (SampleKey key : keys()) {
            for (JsonNode value : candidates(key)) {
                JsonNode config = key.with(value);
                String refusal = refusal(config);
                boolean flagged = !schema.validate(config).isEmpty();
                if (flagged
                        ? refusal.isEmpty() && !passesInQuotes(schema, key, value)
                        : WRONG_FORM.matcher(refusal).find()) {
                    disagreements.add(
                            key.place() + " = " + value + ": " + (flagged ? "only the schema refuses" : refusal));
                }
            }
        }
        assertThat(disagreements).isEmpty();
    }

    @Test
    void theSchemaOffersTheLoadersWords() throws IOException {
        for (SampleKey key : keys()) {
            String refusal = refusal(key.with(TextNode.valueOf("zzzzzz")));
            if (refusal.contains("unknown value")) {
                assertThat(key.stated("enum").stream()
                                .flatMap(JsonNode::valueStream)
                                .map(JsonNode::asText))
                        .as(key.place().toString())
                        .containsExactlyInAnyOrder(refusal.split("expected one of ")[1].split(", "));
            }
        }
    }

    @Test
    void eachDefaultIsTheLoaders() throws IOException {
        List<SampleKey> keys =
                keys().stream().filter(key -> !key.stated("default").isEmpty()).toList();
        assertThat(keys)
                .hasSameSizeAs(JSON.readTree(SCHEMA.toFile()).findValues("default").stream()
                        .filter(JsonNode::isValueNode)
                        .toList());
        for (SampleKey key : keys) {
            assertThat(outcome(key.with(key.stated("default").get(0))))
                    .as(key.place().toString())
                    .isEqualTo(outcome(key.with(null)));
        }
    }

    /** Every key of the schema, in the configuration that uses them all. */
    private static List<SampleKey> keys() throws IOException {
        JsonNode schema = JSON.readTree(SCHEMA.toFile());
        JsonNode config =
                JSON.readTree(ROOT.resolve(".ci/compatibility/every-key.json").toFile());
        List<SampleKey> keys = SampleKey.all(schema, config);
        assertThat(keys)
                .as("the schema's keys in every-key.json")
                .hasSize(PROBES.keySet().stream()
                        .mapToInt(mapping -> schema.at(mapping + "/properties").size())
                        .sum());
        return keys;
    }

    /** The loader reads any scalar by its text. The schema may ask for quotes, as around a region called null. */
    private static boolean passesInQuotes(Schema schema, SampleKey key, @Nullable JsonNode value) {
        return value != null
                && value.isValueNode()
                && schema.validate(key.with(TextNode.valueOf(value.asText()))).isEmpty();
    }

    /** Null leaves the key out. */
    private static List<@Nullable JsonNode> candidates(SampleKey key) throws IOException {
        List<@Nullable JsonNode> values = new ArrayList<>();
        values.add(null);
        values.add(key.config().at(key.place()));
        JSON.readTree(VALUES).forEach(values::add);
        key.stated("enum").forEach(words -> words.forEach(values::add));
        if (key.stated("type").contains(TextNode.valueOf("integer"))) {
            values.add(IntNode.valueOf(Integer.MAX_VALUE));
        }
        for (JsonNode bound : Stream.of("minimum", "maximum")
                .map(key::stated)
                .flatMap(List::stream)
                .toList()) {
            IntStream.rangeClosed(-1, 1).forEach(step -> values.add(IntNode.valueOf(bound.asInt() + step)));
        }
        return values;
    }

    /** The configuration as it is loaded, or why it is refused. */
    private Object outcome(JsonNode config) throws IOException {
        try {
            return ConfigFile.load(Files.writeString(folder.resolve("weir.yaml"), config.toString()), Map.of());
        } catch (ConfigException e) {
            return e.getMessage();
        }
    }

    private String refusal(JsonNode config) throws IOException {
        return outcome(config) instanceof String reason ? reason : "";
    }

    @Test
    void theExamplesAreValid() throws IOException {
        String page = Files.readString(ROOT.resolve("docs/configuration.md"));
        Path documented = Files.writeString(folder.resolve("weir.yaml"), page.split("```(yaml)?")[1]);
        List<Path> examples = new ArrayList<>(List.of(documented));
        try (Stream<Path> files = Files.find(
                ROOT,
                3,
                (file, attributes) -> ROOT.relativize(file).toString().matches("(examples|bench)/.*\\.yaml"))) {
            for (Path file : files.toList()) {
                if (Files.readAllLines(file).stream().anyMatch(line -> line.startsWith("lake:"))) {
                    examples.add(file);
                }
            }
        }
        Schema schema = schema();
        for (Path example : examples) {
            assertThat(ConfigFile.load(example, Map.of("SHOP_TOKEN", "t")).topics())
                    .isNotEmpty();
            assertThat(schema.validate(Files.readString(example), InputFormat.YAML))
                    .as(example.toString())
                    .isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "commit_interval: 60",
                "topics: {t: {partitions: 0}}",
                "topics: {t: {views: {v: {columns: [{name: a}]}}}}"
            })
    void aMistakeIsInvalid(String line) throws IOException {
        assertThat(schema().validate("lake: l\n" + line, InputFormat.YAML)).isNotEmpty();
    }

    private static Schema schema() throws IOException {
        return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(Files.readString(SCHEMA));
    }
}

package io.weir.job.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds {@code docs/weir.schema.json} to the loader. */
class EditorSchemaTest {
    private static final Path ROOT = Path.of(System.getProperty("weir.root"));
    private static final Path SCHEMA = ROOT.resolve("docs/weir.schema.json");

    /** Each mapping of the schema, and a configuration with a key there that is like no other. */
    private static final Map<String, String> PROBES = Map.ofEntries(
            Map.entry("", "zzzzzz: 1"),
            Map.entry("/properties/s3", "s3: {zzzzzz: 1}"),
            Map.entry("/properties/listen", "listen: {zzzzzz: 1}"),
            Map.entry("/properties/parallelism", "parallelism: {zzzzzz: 1}"),
            Map.entry("/properties/auth/anyOf/2", "auth: {zzzzzz: 1}"),
            Map.entry("/properties/tls", "tls: {zzzzzz: 1}"),
            Map.entry("/properties/limits", "limits: {zzzzzz: 1}"),
            Map.entry("/definitions/token", "auth: {tokens: [{zzzzzz: 1}]}"),
            Map.entry("/definitions/topic", "topics: {t: {zzzzzz: 1}}"),
            Map.entry("/definitions/topic/properties/retention", "topics: {t: {retention: {zzzzzz: 1}}}"),
            Map.entry("/definitions/field", "topics: {t: {schema: {f: {zzzzzz: 1}}}}"),
            Map.entry("/definitions/view", "topics: {t: {views: {v: {zzzzzz: 1}}}}"),
            Map.entry("/definitions/column", "topics: {t: {views: {v: {columns: [{zzzzzz: 1}]}}}}"),
            Map.entry(
                    "/definitions/view/properties/limits",
                    "topics: {t: {views: {v: {columns: [{name: a, type: int}], limits: {zzzzzz: 1}}}}}"));

    @TempDir
    Path folder;

    @Test
    void everyMappingHasTheLoadersKeys() throws IOException {
        JsonNode schema = new ObjectMapper().readTree(SCHEMA.toFile());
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

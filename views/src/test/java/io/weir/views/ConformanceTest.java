package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.yaml.ConfigException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The written cases and the public suites. */
class ConformanceTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    static List<String> conversions() throws IOException {
        try (InputStream in = ConformanceTest.class.getResourceAsStream("conversions.jsonl")) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("conversions")
    void convertsAsTheCaseSaysAndDuckDbAgrees(String line, @TempDir Path folder) throws Exception {
        ObjectNode column = (ObjectNode) JSON.readTree(line);
        String input = column.remove("input").asText();
        JsonNode expected = column.remove("value");
        column.remove("rejected");
        TestLake lake = new TestLake(folder);
        ViewCounts counts = lake.write("views: {v: {columns: [" + column.put("name", "v") + "]}}", input)
                .views()
                .get("v");
        if (expected == null) {
            assertThat(counts.rejected()).isOne();
            assertThat(lake.query("select \"column\", decode(payload) from {rejects/v}"))
                    .containsExactly("v|" + input);
            return;
        }
        String type = column.get("type").asText();
        String asText = switch (type.replaceFirst("[<(].*", "")) {
            case "timestamp" -> "strftime(v, '%Y-%m-%dT%H:%M:%S.%fZ')";
            case "time" -> "strftime(date '2000-01-01' + v::time, '%H:%M:%S.%f')";
            case "bytes" -> "base64(v)";
            case "double" -> "if(isnan(v), 'NaN', v::varchar)";
            case "list" -> "v::varchar[]";
            case "map" -> "v::map(varchar, varchar)";
            case "row" -> "v::struct(a varchar, b varchar)";
            default -> "v::varchar";
        };
        assertThat(JSON.readTree(lake.query("select to_json(" + asText + ") from {views/v}")
                        .get(0)))
                .isEqualTo(expected);
    }

    @Test
    void answersAsTheJsonPathSuiteDoesOrRefusesThePath() throws IOException {
        Map<String, Integer> counts = new TreeMap<>();
        for (JsonNode test :
                JSON.readTree(TestLake.shared("jsonpath-cts.json").toFile()).get("tests")) {
            String selector = test.get("selector").asText();
            String outcome = test.has("invalid_selector") ? "invalid" : "valid";
            TopicDefinition topic;
            try {
                topic = topicWithPath(selector);
            } catch (ConfigException e) {
                if (outcome.equals("valid")) {
                    assertThat(e).as(selector).hasMessageContaining("may have names, indexes and wildcards, but not");
                }
                counts.merge(outcome + " refused", 1, Integer::sum);
                continue;
            }
            assertThat(outcome).as(selector).isEqualTo("valid");
            DryRun run = new DryRun(topic, 256, 1);
            run.add(1, JSON.writeValueAsBytes(test.get("document")));
            Object value = run.outcomes().get(0).rows().get(0).get(0);
            // The default tells a missing value from a null.
            List<?> matches = value instanceof List<?> list
                    ? list
                    : "\"missing\"".equals(value) ? List.of() : Collections.singletonList(value);
            JsonNode actual = JSON.readTree(matches.toString());
            assertThat(
                            test.has("result")
                                    ? List.of(test.get("result"))
                                    : test.get("results").valueStream().toList())
                    .as(selector)
                    .contains(actual);
            counts.merge("answered", 1, Integer::sum);
        }
        assertThat(counts).isEqualTo(Map.of("answered", 83, "invalid refused", 247, "valid refused", 373));
    }

    private static TopicDefinition topicWithPath(String selector) {
        String escaped = selector.codePoints()
                .mapToObj(c -> "\\U" + HexFormat.of().toHexDigits(c))
                .collect(Collectors.joining());
        String view = "views: {v: {columns: [{name: v, path: \"" + escaped + "\", type: %s}]}}";
        try {
            return TestLake.topic(view.formatted("json, default: missing"));
        } catch (ConfigException e) {
            return TestLake.topic(view.formatted("list<json>"));
        }
    }

    @Test
    void acceptsEveryValidJsonText() throws IOException {
        DryRun run = new DryRun(TestLake.topic("views: {v: {columns: [{name: v, type: json, path: $}]}}"), 256, 1000);
        List<String> expected = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(TestLake.shared("json-valid"))) {
            for (Path file : files) {
                run.add(1, Files.readAllBytes(file));
                expected.add(Files.readString(file).trim());
            }
        }
        assertThat(run.refusals()).isEmpty();
        assertThat(run.outcomes().get(0).rows())
                .extracting(row -> String.valueOf(row.get(0)))
                .hasSize(95)
                .isEqualTo(expected);
    }
}

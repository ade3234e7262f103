package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weir.views.infer.Inference;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InferenceTest {
    private static String infer(List<String> sample) {
        Inference inference = new Inference(256);
        for (String message : sample) {
            byte[] bytes = message.getBytes(UTF_8);
            assertThat(inference.add(bytes, 0, bytes.length)).isEmpty();
        }
        String yaml = inference.yaml();
        DryRun run = new DryRun(TestLake.topic("views:\n  v:\n" + yaml.indent(4)), 256, 1);
        sample.forEach(message -> run.add(0, message.getBytes(UTF_8)));
        assertThat(run.outcomes().get(0).rejects()).as(yaml).isEmpty();
        assertThat(run.outcomes().get(0).rowCount()).isEqualTo(sample.size());
        return yaml;
    }

    @Test
    void keepsEveryRowOfRealEvents() throws IOException {
        assertThat(infer(Files.readAllLines(TestLake.shared("github-events.ndjson"))))
                .contains(
                        "{name: created_at, type: timestamp}",
                        "{name: actor_id, type: long, path: $.actor.id}",
                        "list<row<sha string");
        assertThat(infer(Files.readAllLines(TestLake.shared("wikimedia-changes.ndjson"))))
                .contains("{name: timestamp, type: long}  # A time? Then type: timestamp, format: epoch_s");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1                       | 2.5                    | double
            1                       | null                   | long
            9007199254740993        | 0.5                    | "decimal(38,1)"
            18446744073709551615    | 1                      | "decimal(38,0)"
            1e999999999999          | 1                      | string
            "007"                   | "1"                    | string
            1                       | true                   | string
            "2024-03-05"            | "2024-03-06"           | date
            "2024-03-05"            | "2024-03-05T10:00:00Z" | timestamp
            "2024-03-05T10:00:00Z"  | ""                     | string
            [1]                     | 1                      | json
            {}                      | null                   | json
            []                      | [[1],[]]               | list<list<long>>
            [{"a":1}]               | [{"A":1}]              | list<json>
            """)
    void choosesATypeThatLosesNothing(String first, String second, String type) {
        assertThat(infer(List.of("{\"v\":" + first + "}", "{\"v\":" + second + "}")))
                .contains("{name: v, type: " + type + "}");
    }

    @Test
    void copesWithAwkwardNamesAndShapes() {
        infer(List.of("""
                {"id":1,"ID":2,"_offset":3,"":4,"a.b":5,"a":{"b":6},"${HOME}":7,"null":8,"x\\n'\\"\\\\":9,"😀\\u0085\\uffff":0,
                 "\\ud83d":1,"l":[{"a b\\"":1,"${X}":2,"not":3}],"# :":{"-":[]}}"""));
        infer(List.of("1", "[1]", "{\"a\":1}", "null"));
        infer(List.of("{}"));
        infer(List.of(
                "{\"a\":".repeat(200) + "1" + "}".repeat(200), "{\"b\":" + "[".repeat(200) + "]".repeat(200) + "}"));
        assertThat(infer(IntStream.range(0, 3000)
                        .mapToObj(n -> "{\"by_id\":{\"k" + n + "\":1}}")
                        .toList()))
                .contains("{name: by_id, type: json}");
    }

    @Test
    void keepsEveryRowOfRandomSamples() {
        RandomJson random = new RandomJson(3);
        for (int round = 0; round < 100; round++) {
            infer(Stream.generate(random::object).limit(1 + round % 4).toList());
        }
    }
}

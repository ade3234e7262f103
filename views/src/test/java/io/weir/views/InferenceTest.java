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
        return infer(sample, false);
    }

    private static String infer(List<String> sample, boolean fromCsv) {
        Inference inference = new Inference(256, fromCsv);
        for (String message : sample) {
            byte[] bytes = message.getBytes(UTF_8);
            assertThat(inference.add(bytes, 0, bytes.length)).isEmpty();
        }
        String yaml = inference.yaml();
        DryRun run = new DryRun(TestLake.topic("views:\n  v:\n" + yaml.indent(4)), 256, 1);
        sample.forEach(message -> run.add(0, message.getBytes(UTF_8)));
        assertThat(run.outcomes().get(0).rejects()).as(yaml).isEmpty();
        assertThat(run.outcomes().get(0).counts().kept()).as(yaml).isEqualTo(sample.size());
        return yaml;
    }

    @Test
    void debeziumsEventsWithNoSchemaGiveAKeyedView() {
        String event =
                "{'before': %s, 'after': %s, 'op': '%s', 'source': {'connector': 'postgresql', 'table': 'orders'}}";
        String row =
                "{'op': 'x', 'order_id': 7, 'total': 'B8Y=', 'due_date': 20513, 'created_at': 1772359200000000, 'doc': '[1]'}";

        assertThat(infer(Stream.of(event.formatted(null, row, "c"), event.formatted("{'order_id': 7}", null, "d"))
                        .map(text -> text.replace('\'', '"'))
                        .toList()))
                .contains(
                        "by: [order_id]",
                        "delete_when: op_2 == 'd'",
                        "{name: created_at, type: timestamp, path: $.after.created_at, format: epoch_us}",
                        "{name: doc, type: json, path: $.after.doc}",
                        "unscaled_base64",
                        "format: epoch_day");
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
            [[{"a":1}]]             | [[{"A":1}]]            | list<list<json>>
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

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        31.12.2024          | 1.2.2025   | type: date, format: d.M.yyyy}
        12/31/2024 1:05 PM  | 1/2/2025 12:00 AM | type: timestamp, format: "M/d/yyyy h:mm a"}
        01/02/2024          | 03/04/2024 | type: string}  # The sample does not settle it
        1.200,50            | 7          | type: "decimal(38,2)", format: "1.200,00"}
        1,200               | 7          | type: string}  # The sample does not settle it
        1.200               | 7          | type: string}  # The sample does not settle it
        1.200               | 0.125      | type: double}
        12                  | -7         | type: long}
        12                  | 007        | type: string}
        TRUE                | false      | type: boolean}
        """)
    void readsCellsAsPeopleWriteThem(String first, String second, String column) {
        assertThat(infer(List.of("{\"v\":\"" + first + "\"}", "{\"v\":\"" + second + "\"}"), true))
                .contains("{name: v, " + column);
    }

    @Test
    void opensEmbeddedJsonAndEnvelopes() {
        assertThat(
                        infer(
                                List.of(
                                        "{\"sent\":1,\"batch\":[{\"body\":\"{\\\"n\\\":1}\"},{\"body\":\"{\\\"n\\\":2}\"}],\"data\":\"H4sIAAAAAAACA6tWylOyMq4FAPxZfeYHAAAA\"}")))
                .isEqualTo("""
            # Proposed from 1 message.
            parse:
              - {path: $.data, encoding: [base64, gzip]}
              - {path: "$.batch[*].body"}
            explode: "$.batch[*]"
            columns:
              - {name: body_n, type: long, path: "@.body.n"}
              - {name: sent, type: long, path: $.sent}
              - {name: data_n, type: long, path: $.data.n}
            """);
        assertThat(infer(List.of("{\"id\":1,\"total\":2,\"shop\":3,\"items\":[{\"sku\":1,\"n\":2}]}")))
                .doesNotContain("explode");
    }

    @Test
    void partitionsOnlyByATimeThatIsNearlyAlwaysThere() {
        assertThat(infer(List.of(
                        "{\"refunded\":\"2024-03-05T10:00:00Z\",\"placed\":\"2024-03-05T10:00:00Z\"}",
                        "{\"placed\":\"2024-03-05T10:00:00Z\"}")))
                .endsWith("# partition_by: [day(placed)]\n");
    }
}

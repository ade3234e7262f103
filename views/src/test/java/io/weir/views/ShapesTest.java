package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.luben.zstd.Zstd;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.topic.InputRules;
import io.weir.lake.topic.TopicDefinition;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Messages as other systems really send them. */
class ShapesTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    @TempDir
    Path folder;

    static List<String> cases() throws IOException {
        try (InputStream in = ShapesTest.class.getResourceAsStream("shapes.jsonl")) {
            return new String(in.readAllBytes(), UTF_8).lines().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void givesWhatTheCaseSaysAndDuckDbAgrees(String line) throws Exception {
        JsonNode test = JSON.readTree(line);
        TopicDefinition topic =
                topic(test.get("view").toString(), test.at("/topic/allow_nan").asBoolean());
        String input = test.get("input").asText();
        if (test.has("warning")) {
            assertThat(warnings(topic, input))
                    .anySatisfy(warning ->
                            assertThat(warning).contains(test.get("warning").asText()));
            return;
        }
        Map<String, String> headers = new HashMap<>();
        test.path("http_headers").forEachEntry((name, value) -> headers.put(name, value.asText()));
        assertThat(PublishValidator.of(topic, null, 256)
                        .check(new MessageSlices().set(null, Headers.encode(headers), input.getBytes(UTF_8))))
                .isNull();
        long ingested = Instant.parse(test.path("ingested_at").asText("2026-03-01T10:00:00Z"))
                        .toEpochMilli()
                * 1000;
        TestLake lake = new TestLake(folder);
        ViewCounts counts = lake.write(
                        topic,
                        new BatchBuilder(0, 0)
                                .add(null, headers, input.getBytes(UTF_8))
                                .build(0, ingested))
                .views()
                .get("v");
        assertThat(counts.rejected()).isEqualTo(test.has("rejected") ? 1 : 0);
        if (test.has("rows")) {
            String columns = test.at("/view/columns")
                    .valueStream()
                    .filter(column -> column.path("output").asBoolean(true))
                    .map(ShapesTest::asText)
                    .collect(Collectors.joining(", "));
            assertThat(lake.query("select " + columns + " from {views/v}"))
                    .isEqualTo(test.get("rows")
                            .valueStream()
                            .map(row -> row.valueStream().map(JsonNode::asText).collect(Collectors.joining("|")))
                            .toList());
            assertThat(warnings(topic, input)).isEmpty();
        }
    }

    private static String asText(JsonNode column) {
        return switch (column.get("type").asText()) {
            case "timestamp" -> "strftime(v, '%Y-%m-%dT%H:%M:%SZ')";
            case "time" -> "v::time::varchar";
            case "bytes" -> "lower(hex(v))";
            case "double" -> "if(isnan(v), 'NaN', v::varchar)";
            default -> '"' + column.get("name").asText() + "\"::varchar";
        };
    }

    private static TopicDefinition topic(String view, boolean allowNan) {
        TopicDefinition plain = TestLake.topic("views: {v: " + view + "}");
        return new TopicDefinition(
                "t",
                1,
                1,
                plain.payloadFormat(),
                null,
                true,
                true,
                plain.tables(),
                null,
                null,
                new InputRules(List.of(), allowNan),
                null,
                null);
    }

    private static DryRun run(TopicDefinition topic, String... messages) {
        DryRun run = new DryRun(topic, 256, 100_000);
        Stream.of(messages).forEach(message -> run.add(1, message.getBytes(UTF_8)));
        return run;
    }

    private static DryRun.Outcome outcome(String view, String message) {
        return run(topic(view, false), message).outcomes().get(0);
    }

    private static List<String> warnings(TopicDefinition topic, String... messages) {
        return Stream.concat(Tables.of(topic).warnings().stream(), run(topic, messages).warnings().stream())
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            type: date                                  | "31.12.2024"        | try format: "d.M.yyyy"
            type: date                                  | "01/02/2024"        | try format: "d/M/yyyy" or "M/d/yyyy"
            type: timestamp                             | "soon"              | set format to a pattern
            type: date                                  | 19787               | set format to epoch_day
            type: double                                | "1,200.00"          | needs the column's format, such as format: "1,200.00"
            type: "decimal(9,2)"                        | "1.200,00"          | format: "1.200,00"
            type: int                                   | "1,200"             | format: "1,200.00" or "1.200,00"
            type: int, format: "1,200.00"               | "1,5"               | the column's format is "1,200.00"
            type: timestamp, format: "yyyy-MM-dd HH:mm z" | "2024-07-05 15:00 IST" | set the column's zone
            type: time, format: epoch_ms                | 86400000            | is no time of day
            type: "decimal(2,1)", format: unscaled_base64 | "B8Y="            | is out of range
            """)
    void aRejectSaysWhatToDo(String column, String value, String advice) {
        assertThat(outcome("{columns: [{name: v, " + column + "}]}", "{\"v\":" + value + "}")
                        .rejects())
                .singleElement()
                .satisfies(reject -> assertThat(reject.reason()).contains(advice));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            columns: [{name: v, type: bytes, format: hexx}]                             | did you mean "hex"?
            columns: [{name: v, type: date, format: hex}]                               | would be for bytes
            columns: [{name: v, type: date, year_from: 1950}]                           | only a pattern with yy
            columns: [{name: v, type: date, format: MM-dd, default: 12-31}]             | needs a year
            parse: [{path: $.a, encoding: [gzip]}], columns: [{name: v, type: int}]     | write [base64, gzip]
            parse: ["@.a"], columns: [{name: v, type: int}]                             | starts with $
            explode: ["$.a[*]", "$.b[*]"], columns: [{name: v, type: int, path: "@"}]   | must start with @
            explode: [{as: item, path: "$.a[*]"}], columns: [{name: v, type: int, path: "@itme.n"}] | did you mean "@item"?
            explode: [{as: a, path: "$.a[*]"}, {as: a, path: "@.b[*]"}], columns: [{name: v, type: int, path: "@"}] | two levels are named a
            columns: [{name: s, type: list<string>}, {name: v, type: int, expr: sum(s)}] | sum needs a list of numbers
            """)
    void aWrongDeclarationIsRefused(String view, String message) {
        assertThatThrownBy(() -> topic("{" + view + "}", false)).hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            columns: [{name: _file, type: int}]                        | {"_file":1}          | Iceberg reserves this name
            columns: [{name: user_id, type: int}]                      | {"userId":1}         | did you mean $.userId?
            columns: [{name: v, type: int, path: $.a.n}]               | {"a":[{"n":1}]}      | $.a is an array
            columns: [{name: v, type: int, path: $.a.n, default: 0}]   | {"a":"H4sIAAAA"}     | encoding: [base64, gzip]
            columns: [{name: v, type: date, format: epoch_ns}]         | {"v":1709632800000}  | probably milliseconds
            explode: "$.itemz[*]", columns: [{name: v, type: int, path: "@"}] | {"items":[1]} | matches nothing in the sample: did you mean $.items?
            """)
    void aDoubtIsNamed(String view, String message, String warning) {
        assertThat(warnings(topic("{" + view + "}", false), message))
                .singleElement()
                .asString()
                .contains(warning);
    }

    @Test
    void nanIsRefusedUnlessTheTopicAllowsIt() {
        String view = "{columns: [{name: v, type: list<double>}]}";
        String message = "{\"v\":[NaN,Infinity,-Infinity]}";
        assertThat(run(topic(view, false), message).refusals())
                .singleElement()
                .asString()
                .contains("allow_nan: true takes NaN");
        DryRun lenient = run(topic(view, true), message, "[-NaN]", "[Infinit]", "[NaNa]", "[nan]");
        assertThat(lenient.refused()).isEqualTo(4);
        assertThat(lenient.outcomes().get(0).rows().get(0).get(0)).hasToString("[NaN, Infinity, -Infinity]");
    }

    @Test
    void embeddedJsonNestsAndStaysInItsPlace() {
        String view = """
                {parse: ["$.Records[*].body", "$.Records[*].body.Message"], explode: "$.Records[*]",
                 columns: [{name: n, type: int, path: "@.body.Message.n"}, {name: top, type: int, path: $.top}]}""";
        String body = quoted("{\"Message\":" + quoted("{\"n\":7}") + "}");
        assertThat(outcome(
                                view,
                                "{\"top\":1,\"Records\":[{\"body\":" + body
                                        + "},{\"body\":{\"Message\":{\"n\":8}}},{\"body\":null}]}")
                        .rows())
                .map(row -> row.subList(0, 2).toString())
                .containsExactly("[7, 1]", "[8, 1]", "[null, 1]");
        assertThat(outcome(view, "{\"top\":1,\"Records\":[{\"body\":" + quoted("1}],\"top\":2,\"x\":[{\"y\":0") + "}]}")
                        .rejects())
                .singleElement()
                .asString()
                .contains("parse $.Records[*].body: not JSON");
        assertThat(outcome("{parse: $.m, columns: [{name: m, type: string}]}", "{\"m\":" + quoted("{\"a\": 1}") + "}")
                        .rows()
                        .get(0)
                        .get(0))
                .isEqualTo("{\"a\": 1}");
    }

    private static String quoted(String text) {
        return JSON.getNodeFactory().textNode(text).toString();
    }

    @Test
    void decodingIsBounded() throws IOException {
        byte[] nineMebibytes = ("[" + " ".repeat(9 << 20) + "]").getBytes(UTF_8);
        ByteArrayOutputStream gzip = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(gzip)) {
            out.write(nineMebibytes);
        }
        Map.of("gzip", gzip.toByteArray(), "zstd", Zstd.compress(nineMebibytes)).forEach((encoding, packed) -> {
            String view =
                    "{parse: {path: '$[*]', encoding: [base64, " + encoding + "]}, columns: [{name: v, type: int}]}";
            String one = quoted(Base64.getEncoder().encodeToString(packed));
            assertThat(outcome(view, "[" + one + "]").rowCount()).isOne();
            assertThat(outcome(view, "[" + one + "," + one + "]").rejects())
                    .singleElement()
                    .asString()
                    .contains("decodes to too much");
            assertThat(outcome(view, "[" + one.substring(0, 41) + "\"]").rejects())
                    .singleElement()
                    .asString()
                    .contains("is not whole " + encoding);
        });
    }

    @Test
    void nestedExplodeAgreesWithPlainRecursion() throws IOException {
        Random random = new Random(5);
        long compared = 0;
        for (int round = 0; round < 300; round++) {
            List<Integer> parents = new ArrayList<>();
            List<String> names = new ArrayList<>();
            List<String> levels = new ArrayList<>();
            List<String> columns = new ArrayList<>(List.of("{name: top, type: int, path: $.id}"));
            for (int level = 0, depth = 1 + random.nextInt(3); level < depth; level++) {
                parents.add(level == 0 ? 0 : 1 + random.nextInt(level));
                names.add(random.nextBoolean() ? "a" : "b");
                String root = level == 0
                        ? "$"
                        : parents.get(level) == level && random.nextBoolean() ? "@" : "@l" + parents.get(level);
                levels.add("{as: l%d, path: '%s.%s[*]'}".formatted(level + 1, root, names.get(level)));
                columns.add("{name: c%d, type: int, path: '@l%d.id'}".formatted(level, level + 1));
            }
            String message = tree(random, 0);
            List<String> expected = new ArrayList<>();
            recurse(List.of(JSON.readTree(message)), parents, names, expected);
            assertThat(outcome("{explode: " + levels + ", columns: " + columns + "}", message)
                            .rows())
                    .as("%s of %s", levels, message)
                    .map(row -> row.subList(0, columns.size()) + " " + row.get(row.size() - 1))
                    .isEqualTo(expected);
            compared += expected.size();
        }
        assertThat(compared).isGreaterThan(500);
    }

    private static String tree(Random random, int depth) {
        List<String> members = new ArrayList<>();
        for (String name : List.of("a", "id", "b")) {
            if (random.nextInt(8) > 0 && (name.equals("id") || depth < 3)) {
                members.add(quoted(name) + ":"
                        + (name.equals("id")
                                ? random.nextInt(1000)
                                : Stream.generate(() -> random.nextInt(10) == 0 ? "null" : tree(random, depth + 1))
                                        .limit(random.nextInt(4))
                                        .toList()));
            }
        }
        return "{" + String.join(",", members) + "}";
    }

    private static void recurse(List<JsonNode> chosen, List<Integer> parents, List<String> names, List<String> rows) {
        int level = chosen.size() - 1;
        if (level == names.size()) {
            rows.add(chosen.stream().map(node -> node.get("id")).toList() + " " + rows.size());
            return;
        }
        for (JsonNode element : chosen.get(parents.get(level)).path(names.get(level))) {
            recurse(Stream.concat(chosen.stream(), Stream.of(element)).toList(), parents, names, rows);
        }
    }

    @Test
    void aViewsCsvReadsBackAsItsParquet() throws Exception {
        RandomJson random = new RandomJson(9);
        String[] messages = Stream.generate(() -> "{\"text\":"
                        + random.pick(List.of(
                                "null",
                                "\"\"",
                                "\"a,b\"",
                                "\"say \\\"hi\\\"\"",
                                "\"two\\r\\nlines\"",
                                "\" é傘 \"",
                                "\"=1\""))
                        + ",\"price\":" + random.pick(List.of("null", "-0.5", "1e3"))
                        + ",\"at\":\"2024-03-05T10:00:00.25Z\"}")
                .limit(3000)
                .toArray(String[]::new);
        TestLake lake = new TestLake(folder);
        lake.write(
                "views: {v: {csv: plain, columns: [{name: text, type: string}, {name: price, type: 'decimal(9,2)'}, {name: at, type: timestamp}]}}",
                messages);
        String select = "select text, price::decimal(9,2), epoch_us(\"at\"::timestamptz), _offset from ";
        assertThat(lake.query(select + "read_csv('" + folder
                        + "/csv/v/v1/*.csv', all_varchar = true, allow_quoted_nulls = false)"))
                .hasSize(3000)
                .isEqualTo(lake.query(select + "{views/v}"));
    }

    @Test
    void csvForASpreadsheetHoldsNoFormula() throws Exception {
        new TestLake(folder)
                .write(
                        "views: {v: {csv: spreadsheet, columns: [{name: '=x', type: string, path: $.t}, {name: n, type: int}]}}",
                        Stream.of("=1+1", "+1", "-1", "@a", "\tx", " =1", "a;=1", "a=1")
                                .map(text -> "{\"t\":" + quoted(text) + ",\"n\":-5}")
                                .toArray(String[]::new));
        assertThat(Files.readString(folder.resolve("csv/v/v1/0-00000000000000000000-00000000000000000007.csv"))
                        .split("\r\n"))
                .extracting(line -> line.replaceFirst("(,[^,]*){3}$", ""))
                .containsExactly(
                        "'=x,n",
                        "'=1+1,-5",
                        "'+1,-5",
                        "'-1,-5",
                        "'@a,-5",
                        "\"'\tx\",-5",
                        "' =1,-5",
                        "\"a;=1\",-5",
                        "a=1,-5");
    }
}

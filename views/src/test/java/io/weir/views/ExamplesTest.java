package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.manifest.ViewCounts;
import io.weir.views.yaml.YamlNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the views in examples/, and the examples in docs/views.md. */
class ExamplesTest {
    private static final Path ROOT = Path.of(System.getProperty("weir.root"));

    private TestLake lake;

    @BeforeEach
    void open(@TempDir Path folder) {
        lake = new TestLake(folder);
    }

    private Map<String, ViewCounts> run(String example, Path events) throws Exception {
        YamlNode file = YamlNode.read(ROOT.resolve("examples/" + example + "/weir.yaml"), Map.of());
        YamlNode topic = file.entries().get("topics").entries().get(example);
        Map<String, ViewCounts> counts = lake.write(
                        TestLake.topic(TestLake.tables(topic)), TestLake.batch(0, 0, Files.readAllLines(events)))
                .views();
        assertThat(counts.values())
                .allMatch(view -> view.kept() > 0 && view.rejected() + view.failed() == 0, counts.toString());
        return counts;
    }

    @Test
    void gitHubCommitsEqualWhatDuckDbExtracts() throws Exception {
        Path events = TestLake.shared("github-events.ndjson");
        assertThat(run("github", events).get("events").kept()).isEqualTo(800);
        assertThat(lake.query("select count(*) from {views/events} where type = 'PushEvent'"))
                .containsExactly("425");
        List<String> expected = lake.query("""
                select e->>'id', epoch_us((e->>'created_at')::timestamptz), e->>'$.repo.name',
                       regexp_replace(e->>'$.payload.ref', '^refs/heads/', ''), c->>'sha', c->>'$.author.name',
                       sha256(lower(trim(c->>'$.author.email'))), c->>'message', (c->>'distinct')::boolean, n - 1
                from (select json e, unnest(json->'$.payload.commits[*]') c, generate_subscripts(json->'$.payload.commits[*]', 1) n
                      from read_ndjson_objects('%s'))""".formatted(events));
        assertThat(lake.query("""
                select event_id, epoch_us(pushed_at), repo, branch, sha, author, author_hash, message, is_distinct, _index
                from {views/commits}""")).hasSize(680).containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void wikimediaEditsEqualWhatDuckDbExtracts() throws Exception {
        Path events = TestLake.shared("wikimedia-changes.ndjson");
        assertThat(run("wikimedia", events).get("changes").kept()).isEqualTo(100);
        assertThat(lake.query("select title, epoch(edited_at)::long, growth from {views/article_edits}"))
                .containsExactlyInAnyOrderElementsOf(lake.query(
                        "select title, \"timestamp\", length.new - coalesce(length.old, 0)" + " from read_ndjson('"
                                + events + "') where type in ('edit', 'new') and namespace = 0 and not bot"));
    }

    @Test
    void clicksSampleFillsEveryView() throws Exception {
        assertThat(run("clicks", ROOT.resolve("examples/clicks/sample.ndjson")))
                .containsOnlyKeys("events", "purchases", "tags");
    }

    @Test
    void snsAndOpenTelemetrySamplesGiveTheirRows() throws Exception {
        run("sns", ROOT.resolve("examples/sns/sample.ndjson"));
        assertThat(lake.query("select order_id, total from {views/orders}")).containsExactly("17|20.10", "18|5.00");
        lake = new TestLake(lake.root.resolve("other"));
        run("otel", ROOT.resolve("examples/otel/sample.ndjson"));
        assertThat(
                        lake.query(
                                "select epoch_us(logged) % 10000000, service, logger, body, lower(hex(trace_id))[:4] from {views/logs}"))
                .containsExactly(
                        "1|cart|checkout|paid|0123", "1000000|cart|checkout|slow|null", "2000000|mail|smtp|sent|null");
    }

    private static String manual() throws IOException {
        return Files.readString(ROOT.resolve("docs/views.md"));
    }

    private static List<String> blocks(String language) throws IOException {
        return Pattern.compile("(?s)```" + language + "\n(.*?)```")
                .matcher(manual())
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    /** The cells of the rows of every table with this head, without their backticks. */
    private static List<List<String>> table(String head) throws IOException {
        return Pattern.compile(Pattern.quote(head) + "\n.*\n((?:\\|.*\n)+)")
                .matcher(manual())
                .results()
                .flatMap(table -> table.group(1).lines())
                .map(line -> Stream.of(line.substring(1).split("(?<!\\\\)\\|"))
                        .map(cell -> cell.strip().replace("`", "").replace("\\|", "|"))
                        .toList())
                .toList();
    }

    private static String firstValue(String columns, String message) {
        DryRun run = new DryRun(TestLake.topic("views: {v: {columns: [" + columns + "]}}"), 256, 1);
        run.add(1, message.getBytes(UTF_8));
        List<List<Object>> rows = run.outcomes().get(0).rows();
        assertThat(run.refused()).isZero();
        Object value = rows.isEmpty() ? "rejected" : rows.get(0).get(0);
        return value instanceof ByteBuffer bytes
                ? HexFormat.of().formatHex(bytes.array())
                : Objects.toString(value, "NULL");
    }

    @Test
    void theManualsViewsRunOnItsMessage() throws Exception {
        String message = blocks("json").get(0);
        assertThat(blocks("yaml")).hasSizeGreaterThan(2).allSatisfy(yaml -> {
            if (yaml.matches("(?s)(parse|explode):.*")) {
                assertThat(TestLake.tables("views:\n  v:\n" + yaml.indent(4)).active())
                        .hasSize(1);
                return;
            }
            YamlNode root = YamlNode.parse(Path.of("weir.yaml"), yaml, Map.of());
            YamlNode topic = root.entries().containsKey("topics")
                    ? root.entries().get("topics").entries().get("orders")
                    : root;
            DryRun run = new DryRun(TestLake.topic(TestLake.tables(topic)), 256, 1);
            run.add(1, message.getBytes(UTF_8));
            assertThat(run.outcomes())
                    .isNotEmpty()
                    .allMatch(view -> view.counts().kept() == 1);
        });
    }

    @Test
    void theManualsStoredFormIsWhatIsStored() throws IOException {
        JsonNode stored =
                TestLake.tables(blocks("yaml").get(blocks("yaml").size() - 1)).toJson();
        assertThat(new ObjectMapper().readTree(blocks("json").get(1))).isEqualTo(stored);
    }

    @Test
    void theManualsConversionsHold() throws IOException {
        assertThat(table("| Column | Message | Value |"))
                .hasSizeGreaterThan(30)
                .allSatisfy(row -> assertThat(firstValue("{name: v, " + row.get(0) + "}", row.get(1)))
                        .as(row.toString())
                        .isEqualTo(row.get(2)));
    }

    @Test
    void theManualsExpressionsHold() throws IOException {
        assertThat(table("| Example | Type | Value | Notes |"))
                .hasSizeGreaterThan(30)
                .allSatisfy(row -> assertThat(firstValue(
                                "{name: v, type: '" + row.get(1) + "', expr: '"
                                        + row.get(0).replace("'", "''") + "'},"
                                        + "{name: none, type: int}, {name: ts, type: timestamp}, {name: tags, type: list<string>}",
                                "{\"ts\":\"2024-03-05T23:30:00Z\",\"tags\":[\"a\",\"b\"]}"))
                        .as(row.toString())
                        .isEqualTo(row.get(2)));
    }
}

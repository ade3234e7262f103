package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.ReservedHeaders;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.type.PartitionFolder;
import java.io.ByteArrayOutputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableFilesTest {
    private TestLake lake;

    @BeforeEach
    void open(@TempDir Path folder) {
        lake = new TestLake(folder);
    }

    private static ViewCounts counts(long kept, long filtered, long rejected) {
        return new ViewCounts(1, kept, filtered, rejected, 0, null, null);
    }

    @Test
    void aViewReadsTheProducersTimeOrElseThatOfIngestAndFiltersANullValue() throws Exception {
        BatchBuilder batch = new BatchBuilder(0, 0).add(null, Map.of(ReservedHeaders.NULL_VALUE, "true"), new byte[0]);
        Stream.of("86400001", "-1", "soon")
                .forEach(time -> batch.add(null, Map.of(ReservedHeaders.TIMESTAMP, time), "{}".getBytes(UTF_8)));

        DerivedFiles.Result result = lake.write(TestLake.topic("""
                views:
                  v:
                    columns:
                      - {name: t, type: timestamp, timestamp: true}
                      - {name: ms, type: long, timestamp: true}
                """), batch.build(0, 5_999));

        assertThat(result.views().get("v")).isEqualTo(counts(3, 1, 0));
        assertThat(lake.query("select epoch_ms(t), ms from {views/v} order by _offset"))
                .containsExactly("86400001|86400001", "null|null", "5|5");
    }

    @Test
    void accountsForEveryMessage() throws Exception {
        DerivedFiles.Result result = lake.write(
                """
                schema: {id: int not null}
                views:
                  lines:
                    explode: $.items[*]
                    columns:
                      - {name: id, type: int, path: $.id}
                      - {name: sku, type: row<n int>, path: "@"}
                """,
                "{\"id\":1,\"items\":[{\"n\":1},null,{\"n\":3}]}",
                "{\"id\":2,\"items\":[{\"n\":1},{\"n\":\"x\"}]}",
                "{\"items\":[]}",
                "{\"id\":",
                "{\"id\":5,\"items\":[{\"n\":5}]}");
        assertThat(result.views()).isEqualTo(Map.of("records", counts(3, 0, 2), "lines", counts(2, 1, 2)));
        assertThat(lake.query("select _offset, _index, id, sku.n from {views/lines}"))
                .containsExactly("0|0|1|1", "0|1|1|null", "0|2|1|3", "4|0|5|5");
        assertThat(lake.query("select _offset, \"column\", reason, octet_length(payload) from {rejects/lines}"))
                .containsExactly(
                        "1|sku|sku.n: expected int, found \"x\" (element 1)|36",
                        "3|null|not JSON: the message is cut off; expected a value|6");
        assertThat(lake.query("select count(*) from {raw}")).containsExactly("5");
    }

    @Test
    void readsKeysAndHeaders() throws Exception {
        TopicDefinition topic = TestLake.topic("""
                views:
                  v:
                    columns:
                      - {name: k, type: string, key: true}
                      - {name: tries, type: int, header: Tries, default: 1}
                """);
        byte[] empty = "{}".getBytes(UTF_8);
        lake.write(
                topic,
                new BatchBuilder(0, 0)
                        .add("é".getBytes(UTF_8), Map.of("a", "x", "tries", "3"), empty)
                        .add(null, Map.of(), empty)
                        .add(new byte[] {-1}, Map.of(), empty)
                        .build(0, 0));
        assertThat(lake.query("select k, tries from {views/v}")).containsExactly("é|3", "null|1");
        assertThat(lake.query("select reason from {rejects/v}").get(0)).contains("not UTF-8");
    }

    @Test
    void keepsEveryPartitionValueInItsOwnFolder() throws Exception {
        List<String> values = List.of(
                "x/y",
                "09:15",
                "c++ d",
                "5%2F",
                "..",
                "Zürich",
                "",
                "NULL",
                "a.parquet",
                "a=b\n",
                PartitionFolder.DEFAULT_PARTITION);
        List<String> payloads = new ArrayList<>();
        values.forEach(value -> payloads.add("{\"c\":\"" + value.replace("\n", "\\n") + "\"}"));
        payloads.addAll(List.of("{}", "{\"c\":\"" + "x".repeat(1000) + "\"}", "{\"c\":\"" + "/".repeat(100) + "\"}"));
        DerivedFiles.Result result = lake.write(
                "views: {v: {columns: [{name: c, type: string}], partition_by: [c]}}", payloads.toArray(String[]::new));

        List<String> expected = new ArrayList<>(values);
        expected.add(null);
        assertThat(result.files())
                .filteredOn(file -> file.artifact().kind() == Artifact.Kind.VIEW)
                .allSatisfy(file -> assertThat(file.artifact().path()).matches("views/v/v1/c=[^/]*/[^/]*"))
                .extracting(file ->
                        PartitionFolder.inPath(file.artifact().path()).get(0).value())
                .containsExactlyInAnyOrderElementsOf(expected);
        List<String> shown = expected.stream().map(String::valueOf).toList();
        assertThat(lake.query("select c from {views/v} order by _offset")).isEqualTo(shown);
        assertThat(lake.query(
                        "select c from read_parquet('" + lake.root + "/views/v/**/*.parquet', hive_partitioning = true)"
                                + " where _offset <> 10 order by _offset"))
                .containsExactlyElementsOf(
                        shown.stream().filter(value -> !value.startsWith("__")).toList());
        assertThat(lake.query("select reason from {rejects/v}"))
                .hasSize(2)
                .allMatch(reason -> reason.contains("too long for a partition folder"));
    }

    @Test
    void takesPartsOfTimesInUtc() throws Exception {
        DerivedFiles.Result result = lake.write(
                "views: {v: {columns: [{name: t, type: timestamp}],"
                        + " partition_by: [year(t), month(t), hour(t), day(_ingested_at)]}}",
                "{\"t\":\"1970-01-01T00:30:00+01:00\"}",
                "{}");
        String none = PartitionFolder.DEFAULT_PARTITION;
        assertThat(result.files())
                .extracting(file -> file.artifact().path().replaceAll("/[^/]*$", ""))
                .contains(
                        "views/v/v1/t_year=1969/t_month=1969-12/t_hour=1969-12-31-23/ingested_at_day=2026-03-01",
                        "views/v/v1/t_year=" + none + "/t_month=" + none + "/t_hour=" + none
                                + "/ingested_at_day=2026-03-01");
    }

    private static Batch numbers() {
        return TestLake.batch(
                0,
                0,
                IntStream.range(0, 50_000)
                        .mapToObj(n -> "{\"n\":" + (n == 40_000 ? "true" : n) + ",\"p\":" + n / 10_000 + "}")
                        .toList());
    }

    private static TopicDefinition withFrailView(String setting) {
        String columns = "columns: [{name: n, type: int}, {name: p, type: int}]";
        return TestLake.topic(
                "views: {sound: {" + columns + "}, frail: {" + columns + ", partition_by: p, " + setting + "}}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "on_error: fail",
                "limits: {max_partitions: 3}",
                "limits: {max_memory: 1KiB}",
                "limits: {max_time: 1ms}"
            })
    void dropsAnOptionalViewThatFails(String setting) throws Exception {
        DerivedFiles.Result result = lake.write(withFrailView(setting), numbers());
        ViewCounts frail = result.views().get("frail");
        assertThat(List.of(frail.kept(), frail.filtered(), frail.rejected(), frail.failed()))
                .containsExactly(0L, 0L, 0L, 50_000L);
        assertThat(frail.failure().cause()).contains(setting.replaceAll("limits: \\{|:.*", ""));
        assertThat(result.views().get("sound")).isEqualTo(counts(49_999, 0, 1));
        assertThat(result.files())
                .noneMatch(file -> "frail".equals(file.artifact().view()));
        assertThat(lake.staged()).isEmpty();
    }

    @Test
    void dropsAViewThatCannotBeCompiled() throws Exception {
        TopicDefinition topic = withFrailView("version: 1");
        JsonNode damaged = new ObjectMapper().readTree(topic.tables().toString().replace("[\"p\"]", "[\"gone\"]"));
        DerivedFiles.Result result = lake.write(topic.withTables(damaged), TestLake.batch(0, 7, List.of("{}")));
        assertThat(result.views().get("frail").failure().offset()).isEqualTo(7);
        assertThat(result.views().get("sound")).isEqualTo(counts(1, 0, 0));
    }

    @Test
    void aRequiredViewThatFailsLeavesNothingAndCatchesUpWhenMended() throws Exception {
        TopicDefinition broken = withFrailView("required: true, limits: {max_partitions: 3, max_memory: 100KiB}");
        assertThatThrownBy(() -> lake.write(broken, numbers()))
                .isInstanceOfSatisfying(RequiredViewException.class, e -> {
                    assertThat(e.view()).isEqualTo("frail");
                    assertThat(e.offset()).isEqualTo(30_000);
                });
        assertThat(lake.staged()).isEmpty();

        TopicDefinition mended = withFrailView("required: true, limits: {max_memory: 100KiB}");
        lake.write(broken.withTables(Tables.evolve(broken.tables(), mended.tables())), numbers());
        assertThat(lake.query("select count(*), count(distinct n) from {views/frail}"))
                .containsExactly("49999|49999");
    }

    @Test
    void segmentsThatTakeTurnsKeepTheirRowsAndCountsApart() throws Exception {
        TopicDefinition topic = TestLake.topic("""
                views:
                  v:
                    required: true
                    on_error: fail
                    columns: [{name: n, type: int}, {name: m, type: int, on_error: set_null}]
                """);
        try (DerivedFiles first = lake.factory.start(topic, 0, lake.staging);
                DerivedFiles held = lake.factory.start(topic, 1, lake.staging);
                DerivedFiles last = lake.factory.start(topic, 2, lake.staging)) {
            first.write(TestLake.batch(0, 0, List.of("{\"n\":1,\"m\":true}")));
            Batch bad = TestLake.batch(1, 0, List.of("{\"n\":2,\"m\":true}", "{\"n\":true}"));
            assertThatThrownBy(() -> held.write(bad)).isInstanceOf(RequiredViewException.class);
            last.write(TestLake.batch(2, 0, List.of("{\"n\":3,\"m\":3}")));
            first.write(TestLake.batch(0, 1, List.of("{\"n\":4,\"m\":true}")));

            assertThat(lake.commit(first.finish(new SegmentRange(0, 0, 1))).views())
                    .containsEntry("v", new ViewCounts(1, 2, 0, 0, 0, Map.of("m", 2L), null));
            assertThat(lake.commit(last.finish(new SegmentRange(2, 0, 0))).views())
                    .containsEntry("v", new ViewCounts(1, 1, 0, 0, 0, Map.of("m", 0L), null));
        }
        assertThat(lake.query("select _partition, _offset, n, m from {views/v} order by n"))
                .containsExactly("0|0|1|null", "2|0|3|3", "0|1|4|null");
    }

    @Test
    void anOpenSegmentKeepsNoBatchInMemory() throws Exception {
        TopicDefinition topic = TestLake.topic("""
                views:
                  v:
                    columns:
                      - {name: t, type: timestamp}
                      - {name: u, type: "list<row<t timestamp, n decimal(30,2), s string, j json>>"}
                      - {name: k, type: timestamp, key: true}
                      - {name: h, type: date, header: h}
                      - {name: e, type: string, expr: string(t)}
                """);
        String time = "2026-03-01T10:00:00+01:00";
        String payload = "{'t':'T','u':[{'t':'T','n':1e3,'s':'a','j':{}}]}".replace("'T'", "'" + time + "'");
        try (DerivedFiles files = lake.factory.start(topic, 0, lake.staging)) {
            Batch batch = new BatchBuilder(0, 0)
                    .add(
                            time.getBytes(UTF_8),
                            Map.of("h", "2026-03-01"),
                            payload.replace('\'', '"').getBytes(UTF_8))
                    .build(0, 0);
            WeakReference<byte[]> array = new WeakReference<>(batch.bytes());
            files.write(batch);
            batch = null;
            System.gc();
            assertThat(array.refersTo(null)).isTrue();
            assertThat(files.finish(new SegmentRange(0, 0, 0)).views()).containsEntry("v", counts(1, 0, 0));
        }
    }

    @Test
    void rawFilesKeepOrderThroughLargeAndSmallBatchesOfSeveralSegments() throws Exception {
        TopicDefinition topic = TestLake.topic("{}");
        try (DerivedFiles even = lake.factory.start(topic, 0, lake.staging);
                DerivedFiles odd = lake.factory.start(topic, 1, lake.staging)) {
            List<DerivedFiles> segments = List.of(even, odd);
            int next = 0;
            for (int count : new int[] {3, 1000, 1, 20_000, 700, 2, 5}) {
                for (int partition = 0; partition < 2; partition++) {
                    String prefix = partition + "x".repeat(100);
                    List<String> payloads = IntStream.range(next, next + count)
                            .mapToObj(offset -> prefix + offset)
                            .toList();
                    segments.get(partition).write(TestLake.batch(partition, next, payloads));
                }
                next += count;
            }
            lake.commit(even.finish(new SegmentRange(0, 0, next - 1)));
            lake.commit(odd.finish(new SegmentRange(1, 0, next - 1)));
        }
        assertThat(lake.query("select count(distinct (_partition, _offset)) from {raw}"
                        + " where decode(payload) = _partition || repeat('x', 100) || _offset"))
                .containsExactly("43422");
    }

    @Test
    void aBatchGoesToTheDayOfEachMessageThoughTheClockWasSetBack() throws Exception {
        long day = Duration.ofDays(1).toNanos() / 1000;
        ByteArrayOutputStream frames = new ByteArrayOutputStream();
        int offset = 0;
        for (long time : new long[] {day - 1, day, day - 1, day + 1}) {
            Batch one =
                    new BatchBuilder(0, 0).add(null, Map.of(), new byte[70_000]).build(offset++, time);
            frames.write(one.bytes(), one.start(), one.length());
        }
        lake.write(TestLake.topic("{}"), new Batch(0, 0, offset, frames.toByteArray(), 0, frames.size()));
        assertThat(lake.query("select dt, _offset from read_parquet('" + lake.root + "/raw/*/*.parquet') order by 2"))
                .containsExactly("1970-01-01|0", "1970-01-02|1", "1970-01-01|2", "1970-01-02|3");
    }

    @Test
    void rejectsAMessageWhoseRowsWouldFillTheHeap() throws Exception {
        String wide = IntStream.range(0, 200).mapToObj(n -> "f" + n + " long").collect(Collectors.joining(", "));
        DerivedFiles.Result result = lake.write(
                "views: {wide: {columns: [{name: a, type: 'list<row<" + wide + ">>'}]},"
                        + " many: {explode: '$.a[*]', columns: [{name: s, type: string, path: $.s}]}}",
                "{\"s\":\"" + "x".repeat(1 << 20) + "\",\"a\":[" + "{},".repeat(1 << 20) + "{}]}",
                "{\"a\":[{}]}");
        assertThat(result.views()).isEqualTo(Map.of("wide", counts(1, 0, 1), "many", counts(1, 0, 1)));
    }

    @Test
    void writesFourSegmentsOfFiveHundredFoldersAtOnce() throws Exception {
        assertThat(Runtime.getRuntime().maxMemory()).isLessThanOrEqualTo(1L << 30);
        TopicDefinition topic = TestLake.topic(
                "views: {v: {columns: [{name: p, type: int}, {name: s, type: string}], partition_by: p}}");
        // More in rows than the heap could hold.
        String text = "x".repeat(3000);
        List<String> payloads = IntStream.range(0, 500)
                .mapToObj(p -> "{\"p\":" + p + ",\"s\":\"" + text + p + "\"}")
                .toList();
        int rounds = 200;
        List<DerivedFiles> segments = IntStream.range(0, 4)
                .mapToObj(partition -> lake.factory.start(
                        new TopicDefinition("t", 1, 4, topic.payloadFormat(), null, true, false, topic.tables()),
                        partition,
                        lake.staging))
                .toList();
        for (int round = 0; round < rounds; round++) {
            Batch batch = TestLake.batch(0, round * 500L, payloads);
            for (int partition = 0; partition < 4; partition++) {
                segments.get(partition)
                        .write(new Batch(partition, batch.firstOffset(), 500, batch.bytes(), 0, batch.length()));
            }
        }
        for (int partition = 0; partition < 4; partition++) {
            try (DerivedFiles segment = segments.get(partition)) {
                assertThat(lake.commit(segment.finish(new SegmentRange(partition, 0, rounds * 500 - 1)))
                                .files())
                        .hasSize(500);
            }
        }
        assertThat(lake.query("select count(*), count(distinct (_partition, _offset)), count(distinct p)"
                        + " from read_parquet('" + lake.root + "/views/v/**/*.parquet', hive_partitioning = false)"))
                .containsExactly("400000|400000|500");
    }
}

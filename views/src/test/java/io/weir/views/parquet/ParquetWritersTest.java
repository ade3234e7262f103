package io.weir.views.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParquetWritersTest {
    private static final SegmentRange RANGE = new SegmentRange(2, 0, 9);

    @TempDir
    Path lake;

    private Store store;
    private Staging staging;
    private int lastId;

    @BeforeEach
    void open() {
        store = new FolderStore(lake);
        staging = new Staging(store, "t", 1);
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 9000000", "3000, 7, 9000000", "3000, 1000000, 9000000", "3000, 50, 200000"})
    void everyTypeReadsBack(int count, int variety, long memory) throws Exception {
        List<Field> columns = new ArrayList<>();
        for (Type.Scalar scalar : Type.Scalar.values()) {
            columns.add(field("c" + lastId, scalar, false));
        }
        for (int precision : new int[] {9, 18, 19, 38}) {
            columns.add(field("d" + precision, new Type.Decimal(precision, 2), precision == 9));
        }
        Type times = new Type.ListOf(field("element", Type.Scalar.TIMESTAMP, false));
        Type inner = new Type.Row(List.of(field("n", Type.Scalar.BOOLEAN, true), field("times", times, false)));
        Type map = new Type.MapOf(field("key", Type.Scalar.STRING, true), field("value", inner, false));
        columns.add(field("maps", new Type.ListOf(field("element", map, true)), false));
        columns.add(field("outer", new Type.Row(List.of(field("s", Type.Scalar.STRING, true))), false));
        Field table = field("t", new Type.Row(columns), true);
        RowVector rows = new RowVector(columns);
        RandomRows random = new RandomRows(count, variety);
        List<String> expected = new ArrayList<>();
        String file;
        try (TableWriter writer = writer(columns, new WriteMemory(() -> memory))) {
            for (int row = 0; row < count; row++) {
                expected.add(random.add(table, rows).toString());
            }
            for (int from = 0, step = 1; from < count; from += step++) {
                writer.add("", rows, from, Math.min(count, from + step));
            }
            file = staged(writer.finish(RANGE).get(0));
        }

        assertThat(query("SELECT to_json(" + RandomRows.asText(table.type(), "t") + ") FROM read_parquet(" + file
                        + ") t"))
                .isEqualTo(expected);
        for (String column : List.of("c0", "c1", "c2", "c3", "c4", "c7", "c8", "d9", "d18", "d19", "d38")) {
            String type = query("SELECT typeof(" + column + ") FROM read_parquet(" + file + ") LIMIT 1")
                    .get(0);
            assertThat(query("SELECT min(stats_min_value::" + type + "), max(stats_max_value::" + type
                            + "), sum(stats_null_count) FROM parquet_metadata(" + file + ") WHERE path_in_schema = '"
                            + column + "'"))
                    .isEqualTo(query("SELECT min(c), max(c), count(*) - count(c) FROM (SELECT " + column
                            + " AS c FROM read_parquet(" + file + ") OFFSET 0)"));
        }
        assertThat(query("SELECT count(DISTINCT field_id) FROM parquet_schema(" + file + ")"))
                .containsExactly(Integer.toString(lastId - 1));
        assertThat(query("SELECT num_row_groups > 1 FROM parquet_file_metadata(" + file + ")"))
                .containsExactly(Boolean.toString(memory < 1_000_000));
    }

    @Test
    void aFileHasNothingOfTheOneWhoseMemoryItTakesOver() throws Exception {
        List<Field> columns =
                List.of(field("texts", new Type.ListOf(field("element", Type.Scalar.STRING, false)), false));
        Field table = field("t", new Type.Row(columns), true);
        WriteMemory memory = new WriteMemory(() -> 1 << 26);
        for (int count : new int[] {20_000, 100, 25_000}) {
            RowVector rows = new RowVector(columns);
            RandomRows random = new RandomRows(count, 1000);
            List<String> expected = new ArrayList<>();
            while (expected.size() < count) {
                expected.add(random.add(table, rows).toString());
            }
            try (TableWriter writer = writer(columns, memory)) {
                writer.add("", rows, 0, count);
                assertThat(writer.heapBytes())
                        .as("all three have a large vector")
                        .isGreaterThan(1 << 20);
                String file = staged(writer.finish(RANGE).get(0));

                assertThat(query("SELECT to_json(" + RandomRows.asText(table.type(), "t") + ") FROM read_parquet("
                                + file + ") t"))
                        .isEqualTo(expected);
            }
        }
    }

    @Test
    void longStringsSpanPagesAndGetShortBoundsThatStillHold() throws Exception {
        List<Field> columns = List.of(field("s", Type.Scalar.STRING, true));
        RowVector rows = new RowVector(columns);
        for (int row = 0; row < 40; row++) {
            byte[] text = ("傘".repeat(30_000) + row).getBytes(UTF_8);
            ((BytesVector) rows.field(0)).add(text, 0, text.length);
            rows.endRow();
        }
        try (TableWriter writer = writer(columns, new WriteMemory(() -> 1 << 26))) {
            writer.add("", rows, 0, 40);
            String file = staged(writer.finish(RANGE).get(0));

            assertThat(query("SELECT sum(s[30001:]::INT) FROM read_parquet(" + file + ") WHERE s > repeat('傘', 99)"))
                    .containsExactly("780");
            assertThat(query("SELECT stats_min_value, stats_max_value, encodings FROM parquet_metadata(" + file + ")"))
                    .containsExactly("傘".repeat(21) + "|" + "傘".repeat(20) + (char) ('傘' + 1) + "|RLE, PLAIN");
        }
    }

    @Test
    void writersWithManyFoldersStayWithinOneBudget() throws Exception {
        List<Field> columns = List.of(field("n", Type.Scalar.LONG, true));
        WriteMemory memory = new WriteMemory(() -> 1 << 17);
        RowVector rows = new RowVector(columns);
        try (TableWriter first = writer(columns, memory);
                TableWriter second = writer(columns, memory)) {
            for (int row = 0; row < 100_000; row++) {
                ((LongVector) rows.field(0)).add(row);
                rows.endRow();
                (row % 2 == 0 ? first : second).add("a=" + row % 50, rows, row, row + 1);
                assertThat(first.heapBytes() + second.heapBytes()).isLessThanOrEqualTo(1 << 17);
            }
            assertThat(first.folderCount()).isEqualTo(25);
            assertThat(first.finish(RANGE).get(0).artifact())
                    .extracting(Artifact::path, Artifact::rows)
                    .containsExactly("views/v/v1/a=0/" + RANGE.parquetName(), 2000L);
        }

        // The second writer was closed unfinished.
        assertThat(store.list(Staging.folder("t"))).hasSize(25);
        assertThat(query("SELECT count(DISTINCT n), sum(n % 2) FROM read_parquet('" + lake + "/**/*.staged')"))
                .containsExactly("50000|0");
    }

    @Test
    void noRowsMakeNoFile() throws Exception {
        try (TableWriter writer = writer(Table.REJECTS, new WriteMemory(() -> 1))) {
            writer.add("", new RowVector(Table.REJECTS), 0, 0);
            assertThat(writer.finish(RANGE)).isEmpty();
        }
    }

    @Test
    void aNullInARequiredColumnIsRefused() throws Exception {
        RowVector rows = new RowVector(List.of(Table.OFFSET));
        rows.field(0).addNull();
        rows.endRow();
        try (TableWriter writer = writer(List.of(Table.OFFSET), new WriteMemory(() -> 1 << 20))) {
            writer.add("", rows, 0, 1);
            assertThatThrownBy(() -> writer.finish(RANGE)).hasMessage("_offset is required and holds a NULL");
        }
    }

    @Test
    void rawFilesHoldExactMessagesByDay() throws Exception {
        long midnight = Instant.parse("2026-03-02T00:00:00Z").getEpochSecond() * 1_000_000;
        byte[] large = new byte[3 << 20];
        new Random(1).nextBytes(large);
        List<StagedFile> files;
        try (RawWriter writer = new RawWriter(TopicDefinition.defaults("t"), staging, new WriteMemory(() -> 1 << 26))) {
            writer.write(new BatchBuilder(2, 0)
                    .add(null, Map.of(), new byte[0])
                    .add(new byte[0], Map.of("a", "é", "b", ""), large)
                    .add(new byte[] {-1}, Map.of(), "{}".getBytes(UTF_8))
                    .build(0, midnight - 1));
            writer.write(new BatchBuilder(2, 0).add(null, Map.of(), large).build(3, midnight));
            files = writer.finish(RANGE);
        }

        assertThat(files)
                .extracting(file -> file.artifact().path())
                .containsExactly(
                        "raw/dt=2026-03-01/" + RANGE.parquetName(), "raw/dt=2026-03-02/" + RANGE.parquetName());
        Function<byte[], String> hash =
                bytes -> HexFormat.of().formatHex(Sha256.digest().digest(bytes));
        assertThat(query("SELECT _partition, _offset, epoch_us(_ingested_at) - " + midnight
                        + ", hex(_key), to_json(_headers), _format, _format_version, sha256(payload)"
                        + " FROM read_parquet(" + staged(files.get(0)) + ")"))
                .containsExactly(
                        "2|0|-1|null|{}|json|1|" + hash.apply(new byte[0]),
                        "2|1|-1||{\"a\":\"é\",\"b\":\"\"}|json|1|" + hash.apply(large),
                        "2|2|-1|FF|{}|json|1|" + hash.apply("{}".getBytes(UTF_8)));
    }

    private Field field(String name, Type type, boolean required) {
        return new Field(++lastId, name, type, required);
    }

    private TableWriter writer(List<Field> columns, WriteMemory memory) {
        return new TableWriter(columns, Artifact.Kind.VIEW, "v", 1, "views/v/v1", staging, memory);
    }

    private String staged(StagedFile file) {
        return "'" + lake.resolve(file.stagedPath()) + "'";
    }

    private static List<String> query(String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery("SELECT COLUMNS(*)::VARCHAR FROM (" + sql + ")")) {
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                List<String> values = new ArrayList<>();
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    values.add(result.getString(column));
                }
                rows.add(String.join("|", values));
            }
            return rows;
        }
    }
}

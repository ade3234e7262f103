package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.store.FolderStore;
import io.weir.lake.store.RangeReader;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.parquet.Footer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** DuckDB reads what a merge wrote beside what it read. */
class ParquetMergeTest {
    private static final String VIEW =
            "views: {v: {columns: [{name: n, type: long}, {name: s, type: string}, {name: d, type: 'decimal(30,2)'},"
                    + " {name: f, type: double}, {name: l, type: 'list<int>'}%s]%s}}";

    @TempDir
    Path folder;

    private final Random random = new Random(1);
    private final List<KeptFile> written = new ArrayList<>();
    private TestLake lake;
    private TopicDefinition topic;
    private long offset;

    @BeforeEach
    void define() {
        lake = new TestLake(folder);
        topic = TestLake.topic(VIEW.formatted("", ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"views/v/v1", "raw"})
    void smallRowGroupsAreGatheredAndLargeOnesCopiedWithTheirIndexes(String table) throws Exception {
        for (int rows : new int[] {3, 10, 45_000, 7, 1}) {
            write(rows);
        }

        KeptFile once = merge(table, 64 << 20);
        KeptFile twice = merge(List.of(once), 64 << 20);

        assertSameRows(table, twice);
        byte[] bytes = Files.readAllBytes(folder.resolve(twice.path()));
        List<RowGroup> groups =
                Footer.read(RangeReader.of(bytes), "", bytes.length).getRow_groups();
        assertThat(groups).map(RowGroup::getNum_rows).containsExactly(13L, 45_000L, 8L);
        for (RowGroup group : groups) {
            for (org.apache.parquet.format.ColumnChunk chunk : group.getColumns()) {
                List<PageLocation> pages = Util.readOffsetIndex(from(bytes, chunk.getOffset_index_offset()))
                        .getPage_locations();
                assertThat(pages.get(0).getOffset())
                        .isEqualTo(chunk.getMeta_data().getData_page_offset());
                for (PageLocation page : pages) {
                    assertThat(Util.readPageHeader(from(bytes, page.getOffset()))
                                    .isSetData_page_header())
                            .isTrue();
                }
                if (chunk.getMeta_data().getPath_in_schema().equals(List.of("_offset"))) {
                    List<Long> least =
                            Util.readColumnIndex(from(bytes, chunk.getColumn_index_offset())).getMin_values().stream()
                                    .map(value ->
                                            value.order(ByteOrder.LITTLE_ENDIAN).getLong())
                                    .toList();
                    assertThat(least)
                            .isEqualTo(pages.stream()
                                    .map(page -> least.get(0) + page.getFirst_row_index())
                                    .toList());
                    assertThat(pages).hasSize((int) (group.getNum_rows() + 19_999) / 20_000);
                }
            }
        }
        if (table.equals("raw")) {
            String probe = "SELECT bloom_filter_excludes FROM parquet_bloom_probe('" + folder.resolve(twice.path())
                    + "', '_key', '%s'::BLOB) ORDER BY row_group_id";
            assertThat(lake.query(probe.formatted("k500"))).containsExactly("true", "false", "true");
            assertThat(lake.query(probe.formatted("k1"))).containsExactly("false", "true", "true");
        }
    }

    @Test
    void filesFromBeforeAColumnWasAddedMergeWithLaterOnes() throws Exception {
        write(31_000);
        TopicDefinition before = topic;
        redefine(", {name: later, type: int, default: 7}", "");
        write(5);

        assertSameRows("views/v/v1", merge("views/v/v1", 64 << 20));
        topic = before;
        assertThatThrownBy(() -> merge("views/v/v1", 64 << 20))
                .hasMessageContaining("has a column that its table's definition lacks");
    }

    @ParameterizedTest
    @ValueSource(strings = {"s, n", "d", "f"})
    void rowsAreSortedInLittleMemory(String columns) throws Exception {
        write(20_000);
        write(20_000);
        redefine("", ", sort_by: [" + columns + "]");

        KeptFile merged = merge("views/v/v1", 1 << 20);

        assertThat(lake.query("SELECT _offset FROM '" + folder.resolve(merged.path()) + "'"))
                .isEqualTo(lake.query("SELECT _offset FROM {views/v} ORDER BY " + columns + ", _offset"));
    }

    @ParameterizedTest
    @CsvSource({"l, column l has a type with no order", "x, the table has no column x"})
    void sortByNeedsAColumnWithAnOrder(String column, String problem) {
        assertThatThrownBy(() -> redefine("", ", sort_by: [" + column + "]"))
                .hasMessageContainingAll("weir.yaml:1", "sort_by: " + problem);
    }

    private static InputStream from(byte[] bytes, long position) {
        return new ByteArrayInputStream(bytes, (int) position, bytes.length);
    }

    private void assertSameRows(String table, KeptFile merged) throws Exception {
        assertThat(lake.query("SELECT t::VARCHAR FROM read_parquet('" + folder.resolve(merged.path())
                                + "', hive_partitioning = false) t")
                        .equals(lake.query("SELECT t::VARCHAR FROM (SELECT " + (table.equals("raw") ? "*" : columns())
                                + " FROM {" + table + "}) t ORDER BY _offset")))
                .isTrue();
    }

    private String columns() {
        return Tables.of(topic).active().get(0).columns().stream()
                .map(column -> column.name())
                .collect(Collectors.joining(", "));
    }

    private void redefine(String columns, String options) {
        topic = topic.withTables(Tables.evolve(
                topic.tables(),
                TestLake.tables(VIEW.formatted(columns, options)).toJson()));
    }

    private void write(int rows) throws Exception {
        BatchBuilder batch = new BatchBuilder(0, 0);
        for (int row = 0; row < rows; row++) {
            String payload = random.nextInt(9) == 0
                    ? "{}"
                    : "{\"n\":%d,\"s\":\"é%d\",\"d\":%d.25,\"f\":%d.5,\"l\":[1,null,%d]}"
                            .formatted(random.nextLong(), random.nextInt(99), random.nextLong(), random.nextInt(), row);
            batch.add(("k" + (offset + row)).getBytes(UTF_8), Map.of("h", "" + row % 3), payload.getBytes(UTF_8));
        }
        SegmentRange range = new SegmentRange(0, offset, offset + rows - 1);
        lake.write(topic, batch.build(offset, TestLake.INGESTED_AT))
                .files()
                .forEach(file -> written.add(KeptFile.first(file.artifact(), 1, range, Instant.EPOCH)));
        offset += rows;
    }

    private KeptFile merge(String table, long memory) throws IOException {
        return merge(written.stream().filter(file -> file.liveIn(table)).toList(), memory);
    }

    private KeptFile merge(List<KeptFile> files, long memory) throws IOException {
        try (MergeWriter writer = new TableFiles(() -> memory).merge(topic, files.get(0), false, lake.staging)) {
            for (KeptFile file : files) {
                assertThat(writer.append(new FolderStore(folder), file.path(), file.bytes()))
                        .isEqualTo(file.rows());
            }
            StagedFile merged = writer.finish();
            lake.commit(new DerivedFiles.Result(List.of(merged), Map.of()));
            return KeptFile.first(merged.artifact(), 2, files.get(0).range(), Instant.EPOCH);
        }
    }
}

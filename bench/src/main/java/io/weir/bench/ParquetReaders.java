package io.weir.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import io.weir.lake.store.StoreLocation;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sql.read.FlinkTypes;
import io.weir.sql.read.RecordBatchReader;
import io.weir.sql.read.RowBatchReader;
import io.weir.sql.read.VectorizedBatchReader;
import io.weir.views.TableFiles;
import io.weir.views.Tables;
import io.weir.views.parquet.Footer;
import io.weir.views.type.Field;
import io.weir.views.yaml.YamlNode;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.parquet.format.FileMetaData;

/**
 * Sets flink-parquet's reader beside Weir's, in turns, on a few projections of one file. Each row is put in Flink's
 * binary form, as an exchange would, so that values which are decoded late are paid for. Give it an empty folder.
 */
public final class ParquetReaders {
    private static final int ROWS = 200_000;
    private static final int BATCH_ROWS = 2000;
    private static final int WARM_UP_ROUNDS = 5;
    private static final int ROUNDS = 9;
    private static final String VIEWS = """
            orders:
              columns:
                - {name: n, type: long}
                - {name: land, type: string}
                - {name: url, type: string}
                - {name: total, type: "decimal(12,2)"}
                - {name: placed, type: timestamp}
                - {name: sizes, type: list<int>}
                - {name: tags, type: "map<string,string>"}
                - {name: buyer, type: "row<id long, city string>"}
                - {name: items, type: "list<row<sku string, count int>>"}
            """;
    private static final List<String> PROJECTIONS = List.of(
            "n",
            "land",
            "url",
            "n land url total placed",
            "sizes",
            "tags",
            "buyer",
            "items",
            "n land url total placed sizes tags buyer items");

    private ParquetReaders() {}

    public static void main(String[] arguments) throws IOException, RequiredViewException {
        JsonNode declared = Tables.read(null, null, YamlNode.parse(Path.of("views.yaml"), VIEWS, Map.of()))
                .toJson();
        TopicDefinition topic = TopicDefinition.defaults("orders").withTables(Tables.evolve(null, declared));
        List<Field> all = Tables.of(topic).all().get(0).columns();
        try (Store store = new StoreLocation.Folder(arguments[0]).open()) {
            StagedFile file = write(store, topic);
            String path = file.stagedPath();
            FileMetaData footer = Footer.read(store, path, file.artifact().bytes());
            System.out.println(
                    "| Columns | flink-parquet, ns of CPU a row | Weir's reader | Ratio |\n|---|---|---|---|");
            for (String projection : PROJECTIONS) {
                List<String> names = List.of(projection.split(" "));
                List<Field> columns = all.stream()
                        .filter(column -> names.contains(column.name()))
                        .toList();
                List<Pass> flink = new ArrayList<>();
                List<Pass> weir = new ArrayList<>();
                for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
                    flink.add(read(new VectorizedBatchReader(store, path, footer, columns), columns));
                    weir.add(read(new RecordBatchReader(store, path, footer, columns), columns));
                    if (flink.get(round).bytes() != weir.get(round).bytes()) {
                        throw new IllegalStateException("the readers disagree on " + projection);
                    }
                }
                double[] ours = nanosPerRow(weir);
                double[] theirs = nanosPerRow(flink);
                System.out.printf(
                        Locale.ROOT,
                        "| %s | %s | %s | %.2f |%n",
                        projection,
                        spread(theirs),
                        spread(ours),
                        theirs[ROUNDS / 2] / ours[ROUNDS / 2]);
            }
        }
    }

    private static Pass read(RowBatchReader reader, List<Field> columns) throws IOException {
        RowDataSerializer serializer = new RowDataSerializer(FlinkTypes.rowType(columns));
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        long bytes = 0;
        for (List<RowData> rows = reader.next(); !rows.isEmpty(); rows = reader.next()) {
            for (RowData row : rows) {
                bytes += serializer.toBinaryRow(row).getSizeInBytes();
            }
        }
        return new Pass(ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start, bytes);
    }

    private static double[] nanosPerRow(List<Pass> passes) {
        return passes.stream()
                .skip(WARM_UP_ROUNDS)
                .mapToDouble(pass -> (double) pass.nanos() / ROWS)
                .sorted()
                .toArray();
    }

    private static String spread(double[] sorted) {
        return String.format(Locale.ROOT, "%.0f (%.0f to %.0f)", sorted[ROUNDS / 2], sorted[0], sorted[ROUNDS - 1]);
    }

    private static StagedFile write(Store store, TopicDefinition topic) throws IOException, RequiredViewException {
        Random random = new Random(1);
        try (DerivedFiles files =
                new TableFiles(() -> 256 << 20).start(topic, 0, new Staging(store, topic.name(), 1))) {
            for (int first = 0; first < ROWS; first += BATCH_ROWS) {
                BatchBuilder batch = new BatchBuilder(0, 0);
                for (int row = 0; row < BATCH_ROWS; row++) {
                    batch.add(null, Map.of(), order(random).getBytes(UTF_8));
                }
                files.write(batch.build(first, 0));
            }
            return files.finish(new SegmentRange(0, 0, ROWS - 1)).files().stream()
                    .filter(file -> file.artifact().kind() == Artifact.Kind.VIEW
                            && file.artifact().rows() == ROWS)
                    .findFirst()
                    .orElseThrow();
        }
    }

    private static String order(Random random) {
        return String.format(
                Locale.ROOT,
                """
                {"n":%d,"land":"L%d","url":"/shop/articles/%x","total":%d.25,"placed":"2026-03-01T10:00:00.%06dZ",\
                "sizes":%s,"tags":{"via":"v%d","plan":"p%d"},"buyer":{"id":%d,"city":"C%d"},\
                "items":[{"sku":"S%d","count":1},{"sku":"S%d","count":2}]}""",
                random.nextLong(),
                random.nextInt(40),
                random.nextLong(),
                random.nextInt(10_000),
                random.nextInt(1_000_000),
                Arrays.toString(random.ints(random.nextInt(6), 30, 50).toArray()),
                random.nextInt(5),
                random.nextInt(5),
                random.nextInt(),
                random.nextInt(500),
                random.nextInt(5000),
                random.nextInt(5000));
    }

    private record Pass(long nanos, long bytes) {}
}

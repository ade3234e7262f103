package io.weir.sql.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.views.parquet.Footer;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class VectorizedBatchReaderTest {
    @TempDir
    Path folder;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("weir.seeds", 40));
    }

    /** The stock format is compared too, since {@code weir ddl --engine flink-files} relies on it. */
    @ParameterizedTest
    @MethodSource("seeds")
    void givesWhatWeirsReaderGivesForAnyType(int seed) throws IOException {
        Random random = new Random(seed * 7919L);
        RandomShapes shapes = new RandomShapes(
                random, List.of(0, 20, 90).get(random.nextInt(3)), random.nextBoolean() ? 3 : 1_000_000);
        Shape shape = shapes.shape(seed % 4);
        int rows = List.of(1, 50, 2049).get(random.nextInt(3));
        TableFileRows file = TableFileRows.write(
                folder,
                "{name: c, type: '" + shape.type() + "'}",
                IntStream.range(0, rows)
                        .mapToObj(row -> "{\"c\":" + shape.json().apply(row) + "}")
                        .toArray(String[]::new));

        List<Row> expected = file.byWeirsReader();

        assertThat(expected).hasSize(rows);
        assertThat(file.open())
                .as(shape.type())
                .isInstanceOf(shape.type().contains("list<") ? RecordBatchReader.class : VectorizedBatchReader.class);
        assertThat(file.byChosenReader()).as(shape.type()).isEqualTo(expected);
        try {
            assertThat(file.byStockFormat()).as(shape.type()).isEqualTo(expected);
        } catch (RuntimeException refused) {
            assertThat(shape.type()).as(refused.toString()).containsPattern("list<list<(row|map)");
        }
    }

    @Test
    void readsAcrossPagesAndRowGroupsAndFillsALaterColumnWithNulls() throws IOException {
        TableFileRows stored = TableFileRows.write(
                folder,
                "{name: t, type: timestamp}, {name: s, type: 'map<string,string>'}",
                IntStream.range(0, 30_000)
                        .mapToObj(row -> "{\"t\":\"2026-03-01T10:00:00." + row + "Z\",\"s\":{\"k\":\""
                                + "x".repeat(row % 1500) + row + "\"}}")
                        .toArray(String[]::new));
        TableFileRows file = stored.as(
                stored.columns().get(1),
                new Field(999, "later", Type.Scalar.TIME, false),
                stored.columns().get(0));

        assertThat(Footer.read(file.lake().store, file.path(), file.bytes()).getRow_groups())
                .hasSizeGreaterThan(1);
        assertThat(file.open()).isInstanceOf(VectorizedBatchReader.class);
        assertThat(file.byChosenReader()).hasSize(30_000).isEqualTo(file.byWeirsReader());
    }

    @Test
    void largeValuesComeInSmallBatches() throws IOException {
        TableFileRows file = TableFileRows.write(
                folder,
                "{name: s, type: string}",
                IntStream.range(0, 12)
                        .mapToObj(row -> "{\"s\":\"" + "x".repeat(1 << 20) + row + "\"}")
                        .toArray(String[]::new));

        assertThat(file.open().next()).hasSizeBetween(1, 9);
    }

    private record Shape(String type, IntFunction<String> json) {}

    /** Few distinct values make a dictionary. */
    private record RandomShapes(Random random, int percentNull, int distinct) {
        Shape shape(int depth) {
            Shape shape = depth == 0 ? scalar() : container(depth - 1);
            return random.nextInt(4) == 0
                    ? new Shape(shape.type() + " not null", shape.json())
                    : new Shape(
                            shape.type(),
                            row -> random.nextInt(100) < percentNull
                                    ? "null"
                                    : shape.json().apply(row));
        }

        private Shape container(int depth) {
            Shape part = shape(depth);
            return switch (random.nextInt(3)) {
                case 0 ->
                    new Shape(
                            "list<" + part.type() + ">",
                            row -> "["
                                    + join(
                                            random.nextInt(4),
                                            item -> part.json().apply(row)) + "]");
                case 1 ->
                    new Shape(
                            "map<string," + part.type() + ">",
                            row -> "{"
                                    + join(
                                            random.nextInt(4),
                                            key -> "\"k" + key + "\":"
                                                    + part.json().apply(row)) + "}");
                default -> {
                    List<Shape> fields = Stream.concat(
                                    Stream.of(part),
                                    Stream.generate(() -> shape(random.nextInt(depth + 1)))
                                            .limit(random.nextInt(3)))
                            .collect(Collectors.toList());
                    Collections.shuffle(fields, random);
                    yield new Shape(
                            "row<"
                                    + join(
                                            fields.size(),
                                            index -> "f" + index + " "
                                                    + fields.get(index).type()) + ">",
                            row -> "{"
                                    + join(
                                            fields.size(),
                                            index -> "\"f" + index + "\":"
                                                    + fields.get(index).json().apply(row))
                                    + "}");
                }
            };
        }

        private Shape scalar() {
            List<Shape> scalars = List.of(
                    new Shape("boolean", row -> Boolean.toString(random.nextBoolean())),
                    new Shape("int", row -> number()),
                    new Shape("long", row -> number()),
                    new Shape("float", row -> number() + ".5"),
                    new Shape("double", row -> number() + ".5"),
                    new Shape("decimal(9,2)", row -> number() + ".25"),
                    new Shape("decimal(18,2)", row -> number() + ".25"),
                    new Shape("decimal(30,2)", row -> number() + ".25"),
                    new Shape("string", row -> "\"é" + number() + "\""),
                    new Shape("bytes", row -> random.nextBoolean() ? "\"AH8=\"" : "\"\""),
                    new Shape("date", row -> "\"19" + (60 + random.nextInt(20)) + "-12-31\""));
            return scalars.get(random.nextInt(scalars.size()));
        }

        private String number() {
            return Integer.toString(random.nextInt(distinct) - distinct / 2);
        }

        private static String join(int count, IntFunction<String> item) {
            return IntStream.range(0, count).mapToObj(item).collect(Collectors.joining(","));
        }
    }
}

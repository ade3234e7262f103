package io.weir.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.topic.TopicDefinition.PayloadFormat;
import io.weir.views.schema.AvroContainer;
import io.weir.views.schema.PayloadDecoder;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AvroTest {
    @TempDir
    Path folder;

    private SchemaTopic topic(String yaml) {
        return new SchemaTopic(folder, PayloadFormat.AVRO, yaml);
    }

    private static String record(String fields) {
        return "{'type': 'record', 'name': 'R', 'fields': [" + fields + "]}";
    }

    private static byte[] framed(int id, String hex) {
        return PayloadDecoder.framed(id, HexFormat.of().parseHex(hex));
    }

    @Test
    void randomValuesOfRandomSchemasComeBackFromParquet() throws Exception {
        for (int seed = 0; seed < Integer.getInteger("weir.seeds", 60); seed++) {
            RandomAvro random = new RandomAvro(seed);
            Schema schema = random.record(0);
            SchemaTopic topic = new SchemaTopic(folder.resolve("s" + seed), PayloadFormat.AVRO, "");
            int id = topic.avro(schema.toString());
            List<RandomAvro.Value> values =
                    Stream.generate(() -> random.value(schema)).limit(30).toList();
            List<byte[]> payloads = new ArrayList<>();
            for (RandomAvro.Value value : values) {
                payloads.add(PayloadDecoder.framed(id, RandomAvro.encode(schema, value.datum(), seed % 2 == 0)));
            }
            topic.write(null, payloads);

            assertThat(topic.rows())
                    .map(SchemaTopic::plain)
                    .as("seed %d: %s", seed, schema)
                    .isEqualTo(values.stream().map(RandomAvro.Value::expected).toList());
        }
    }

    @Test
    void damagedPayloadsAreRefusedOrStoredAndNeverThrow() throws Exception {
        Random damage = new Random(1);
        int refused = 0;
        for (int seed = 0; seed < 40; seed++) {
            RandomAvro random = new RandomAvro(seed);
            Schema schema = random.record(0);
            SchemaTopic topic = new SchemaTopic(folder.resolve("s" + seed), PayloadFormat.AVRO, "");
            int id = topic.avro(schema.toString());
            List<byte[]> taken = new ArrayList<>(List.of(PayloadDecoder.framed(
                    id, RandomAvro.encode(schema, random.value(schema).datum(), false))));
            for (int round = 0; round < 200; round++) {
                byte[] payload = damaged(
                        PayloadDecoder.framed(
                                id,
                                RandomAvro.encode(schema, random.value(schema).datum(), false)),
                        damage);
                topic.assertExcerptIsLikeTheWhole(payload, "f" + round % 5, round % 3 == 0 ? 2 : 256);
                if (topic.refusal(payload) == null) {
                    taken.add(payload);
                } else {
                    refused++;
                }
            }
            topic.write(null, taken);
            try (Stream<Path> files = Files.walk(topic.lake.root)) {
                String rejects = files.anyMatch(file -> file.endsWith("rejects"))
                        ? " union all select _offset from {rejects}"
                        : "";
                assertThat(topic.lake.query("select _offset from {views}" + rejects))
                        .hasSameSizeAs(taken);
            }
        }
        assertThat(refused).isBetween(2000, 7500);
    }

    static byte[] damaged(byte[] sound, Random random) {
        byte[] bytes =
                random.nextInt(4) == 0 ? Arrays.copyOf(sound, 1 + random.nextInt(sound.length + 4)) : sound.clone();
        int at = Math.min(bytes.length - 1, 4 + random.nextInt(bytes.length));
        Arrays.fill(bytes, at, Math.min(bytes.length, at + (random.nextBoolean() ? 1 : random.nextInt(11))), (byte)
                (random.nextBoolean() ? 0xff : random.nextInt()));
        return bytes;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'string'                            | feffffffffffffff7f   | ends too soon
            'bytes'                             | 01                   | negative length
            'string'                            | 02ff                 | not UTF-8
            {'type': 'array', 'items': 'null'}  | feffffffffffffff7f00 | too many values
            ['null', 'int']                     | 04                   | choice 2
            'int'                               | 0202                 | 1 bytes too many
            'int'                               | feffffff7f           | too large for an int
            'R'                                 | 00                   | nested more than 256
            """)
    void aHostilePayloadIsRefused(String type, String hex, String reason) throws Exception {
        SchemaTopic topic = topic("");
        assertThat(topic.refusal(framed(topic.avro(record("{'name': 'v', 'type': " + type + "}")), hex)))
                .contains(reason);
    }

    @Test
    void aHostileSchemaIsRefusedOrBounded() throws Exception {
        assertThatThrownBy(() ->
                        topic("").avro("{'type': 'array', 'items': ".repeat(20_000) + "'int'" + "}".repeat(20_000)))
                .isInstanceOf(IllegalArgumentException.class);
        String doubling = "{'type': 'record', 'name': 'T0', 'fields': [{'name': 'a', 'type': 'null'}]}";
        for (int level = 1; level < 60; level++) {
            doubling =
                    "{'type': 'record', 'name': 'T%d', 'fields': [{'name': 'a', 'type': %s}, {'name': 'b', 'type': 'T%d'}]}"
                            .formatted(level, doubling, level - 1);
        }
        SchemaTopic topic = new SchemaTopic(folder.resolve("other"), PayloadFormat.AVRO, "");
        assertThat(topic.refusal(framed(topic.avro(doubling), ""))).contains("too many values");
        assertThat(topic.refusal(framed(9, ""))).contains("schema 9");
        assertThat(topic.refusal("{}".getBytes(UTF_8))).contains("is not framed avro");
    }

    @Test
    void oldAndNewProducersShareOneTableUntilATypeChanges() throws Exception {
        SchemaTopic topic = topic("");
        byte[] first =
                framed(topic.avro(record("{'name': 'n', 'type': 'long'}, {'name': 's', 'type': 'string'}")), "020261");
        byte[] second = framed(
                topic.avro(record(
                        "{'name': 'more', 'type': 'boolean'}, {'name': 'count', 'aliases': ['n'], 'type': 'int'}")),
                "0104");
        topic.write(null, List.of(first, second, first));
        assertThat(topic.columns()).isEqualTo("v1 n long, s string, more boolean");
        assertThat(topic.lake.query("select n, s, more from {views}"))
                .containsExactly("1|a|null", "2|null|true", "1|a|null");

        byte[] third = framed(
                topic.avro(record(
                        "{'name': 'n', 'type': 'string'}, {'name': 's', 'type': {'type': 'array', 'items': 'int'}}")),
                "0278020600");
        topic.write(null, List.of(first, second, third));
        assertThat(topic.columns()).isEqualTo("v2 n string, s list<int>, more boolean, s_v1 string");
        assertThat(topic.rows())
                .map(JsonNode::toString)
                .map(row -> row.replace("\"", ""))
                .containsExactly(
                        "{n:1,s:null,more:null,s_v1:a}",
                        "{n:2,s:null,more:true,s_v1:null}",
                        "{n:x,s:[3],more:null,s_v1:null}");
    }

    @Test
    void aFieldStaysInItsOwnColumnWhateverOthersAreCalled() throws Exception {
        SchemaTopic topic = topic("");
        String name = "{'name': 'name', 'type': 'int'}";
        String full = "{'name': 'full', 'type': 'int'}";
        topic.write(
                null,
                List.of(
                        framed(topic.avro(record(name)), "02"),
                        framed(topic.avro(record("{'name': 'full', 'aliases': ['name'], 'type': 'int'}")), "04"),
                        framed(topic.avro(record(name + "," + full)), "0204"),
                        framed(topic.avro(record(full + "," + name)), "0402")));
        assertThat(topic.columns()).isEqualTo("v1 name int, full int");
        assertThat(topic.lake.query("select name, \"full\" from {views}"))
                .containsExactly("1|null", "null|2", "1|2", "1|2");
    }

    @Test
    void aFieldWithNoColumnRejectsItsRowAndIsNotDropped() throws Exception {
        SchemaTopic topic = topic("");
        topic.refusal(framed(topic.avro(record("{'name': 'a', 'type': 'int'}")), "02"));
        byte[] unannounced = framed(topic.avro(record("{'name': 'b', 'type': 'int'}")), "02");
        topic.lake.write(
                topic.definition,
                new BatchBuilder(0, 64).add(null, Map.of(), unannounced).build(0, 1));
        assertThat(topic.lake.query("select reason from {rejects}"))
                .singleElement()
                .asString()
                .contains("no column");
    }

    @Test
    void aTypeThatHoldsItselfIsJsonBeyondItsFirstLevel() throws Exception {
        SchemaTopic topic = topic("");
        topic.write(
                null,
                List.of(framed(
                        topic.avro(record("{'name': 'n', 'type': 'int'}, {'name': 'next', 'type': ['null', 'R']}")),
                        "02020400")));
        assertThat(topic.columns()).isEqualTo("v1 n int, next json");
        assertThat(topic.lake.query("select next from {views}")).containsExactly("{\"n\":2,\"next\":null}");
    }

    @Test
    void viewsReadPayloadsAndFramedKeysAsTheyDoJson() throws Exception {
        SchemaTopic topic = topic(
                "views: {v: {columns: [{name: twice, type: long, expr: n * 2}, {name: n, type: int}, {name: k, type: row<id int>, key: true}, {name: t, type: string, key: true}]}}");
        byte[] key = framed(topic.avro(record("{'name': 'id', 'type': 'int'}")), "0e");
        topic.write(key, List.of(framed(topic.avro(record("{'name': 'n', 'type': 'int'}")), "06")));
        assertThat(topic.lake.query("select twice, k.id, t from {views/v}")).containsExactly("6|7|{\"id\":7}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"null", "deflate", "zstandard", "snappy", "bzip2"})
    void aContainerFileGivesItsRecordsAndACutOneSaysSo(String codec) throws Exception {
        Schema schema = Schema.create(Schema.Type.INT);
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        Set<Integer> blockEnds = new HashSet<>();
        try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))
                .setCodec(CodecFactory.fromString(codec))
                .create(schema, file)) {
            blockEnds.add((int) writer.sync());
            for (int number = 0; number < 6; number++) {
                writer.append(number);
                blockEnds.add(number % 3 == 2 ? (int) writer.sync() : -1);
            }
        }
        assertThat(read(file.toByteArray())).isEqualTo("012345");
        for (int length = 4; length < file.size(); length++) {
            byte[] cut = Arrays.copyOf(file.toByteArray(), length);
            if (!blockEnds.contains(length)) {
                assertThatThrownBy(() -> read(cut), "%d bytes", length).hasMessageContaining("cannot read");
            }
        }
    }

    private static String read(byte[] file) throws IOException {
        StringBuilder all = new StringBuilder();
        try (AvroContainer records = new AvroContainer(new ByteArrayInputStream(file))) {
            while (records.next()) {
                all.append(new String(records.json(), UTF_8));
            }
        }
        return all.toString();
    }
}

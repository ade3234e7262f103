package io.weir.views;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Timestamp;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition.PayloadFormat;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.PayloadSchema;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProtobufTest {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
    private static final String[] KEYS = {
        "int32",
        "sint32",
        "sfixed32",
        "uint32",
        "fixed32",
        "int64",
        "sint64",
        "sfixed64",
        "uint64",
        "fixed64",
        "bool",
        "string"
    };

    @TempDir
    Path folder;

    private SchemaTopic topic(Object name) {
        return new SchemaTopic(folder.resolve("t" + name), PayloadFormat.PROTOBUF, "");
    }

    /** The hex starts with the message indexes. */
    private static byte[] framed(int id, String hex) {
        return PayloadDecoder.framed(id, HexFormat.of().parseHex(hex));
    }

    private static byte[] framed(int id, DynamicMessage message) {
        return framed(id, "00" + HexFormat.of().formatHex(message.toByteArray()));
    }

    /** Built without Weir's parser. A message may hold only later ones. */
    private static FileDescriptor randomFile(RandomValues values) throws Exception {
        Random random = values.random();
        FileDescriptorProto.Builder file = FileDescriptorProto.newBuilder()
                .setName("t.proto")
                .setPackage("t")
                .setSyntax("proto3")
                .addDependency("google/protobuf/timestamp.proto");
        var symbols = file.addEnumTypeBuilder().setName("E");
        symbols.addValueBuilder().setName("ZERO").setNumber(0);
        symbols.addValueBuilder().setName("MINUS").setNumber(-3);
        for (int index = 0; index < 3; index++) {
            DescriptorProto.Builder message = file.addMessageTypeBuilder().setName("M" + index);
            message.addOneofDeclBuilder().setName("choice");
            boolean inOrder = random.nextInt(3) > 0;
            for (int place = 0, fields = 2 + random.nextInt(8); place < fields; place++) {
                String type = values.pick(
                        values.pick(KEYS),
                        values.pick(KEYS),
                        "float",
                        "double",
                        "bytes",
                        ".t.E",
                        ".google.protobuf.Timestamp",
                        index < 2 ? ".t.M" + (index + 1) : "string");
                FieldDescriptorProto.Builder field =
                        field("f" + place, 1 + (inOrder ? place : (place * 7 + 3) % 10) * 300, type);
                switch (place < 2 ? -1 : random.nextInt(5)) {
                    case -1 -> field.setOneofIndex(0);
                    case 0 ->
                        field.setLabel(FieldDescriptorProto.Label.LABEL_REPEATED)
                                .getOptionsBuilder()
                                .setPacked(!type.matches("string|bytes|.*[MT].*") && random.nextBoolean());
                    case 1 -> {
                        field.setProto3Optional(true).setOneofIndex(message.getOneofDeclCount());
                        message.addOneofDeclBuilder().setName("_f" + place);
                    }
                    case 2 -> {
                        message.addNestedTypeBuilder()
                                .setName("F" + place + "Entry")
                                .addField(field("key", 1, values.pick(KEYS)))
                                .addField(field("value", 2, type))
                                .getOptionsBuilder()
                                .setMapEntry(true);
                        field = field(field.getName(), field.getNumber(), ".t.M" + index + ".F" + place + "Entry")
                                .setLabel(FieldDescriptorProto.Label.LABEL_REPEATED);
                    }
                    default -> {}
                }
                message.addField(field);
            }
        }
        return FileDescriptor.buildFrom(
                file.build(), new FileDescriptor[] {Timestamp.getDescriptor().getFile()});
    }

    private static FieldDescriptorProto.Builder field(String name, int number, String type) {
        FieldDescriptorProto.Builder field =
                FieldDescriptorProto.newBuilder().setName(name).setNumber(number);
        return type.startsWith(".")
                ? field.setTypeName(type)
                : field.setType(FieldDescriptorProto.Type.valueOf("TYPE_" + type.toUpperCase(Locale.ROOT)));
    }

    private static DynamicMessage randomMessage(Descriptor type, RandomValues values) {
        DynamicMessage.Builder message = DynamicMessage.newBuilder(type);
        for (FieldDescriptor field : type.getFields()) {
            for (int count = values.random().nextInt(3); count > 0; count--) {
                Object value = randomValue(field, values);
                if (!field.isRepeated()) {
                    message.setField(field, value);
                } else if (!field.isMapField()
                        || ((List<?>) message.getField(field))
                                .stream().noneMatch(entry -> keyOf(entry).equals(keyOf(value)))) {
                    message.addRepeatedField(field, value);
                }
            }
        }
        return message.build();
    }

    private static String keyOf(Object entry) {
        FieldDescriptor key = ((DynamicMessage) entry).getDescriptorForType().findFieldByNumber(1);
        return expected(key, ((DynamicMessage) entry).getField(key)).asText();
    }

    private static Object randomValue(FieldDescriptor field, RandomValues values) {
        long micros = values.micros();
        return switch (field.getJavaType()) {
            case INT -> values.narrow();
            case LONG -> values.wide();
            case FLOAT -> values.single();
            case DOUBLE -> values.real();
            case BOOLEAN -> values.random().nextBoolean();
            case STRING -> values.text();
            case BYTE_STRING -> ByteString.copyFrom(values.bytes(values.random().nextInt(4)));
            case ENUM -> values.pick(field.getEnumType().getValues().toArray());
            case MESSAGE ->
                field.getMessageType().equals(Timestamp.getDescriptor())
                        ? DynamicMessage.newBuilder(Timestamp.newBuilder()
                                        .setSeconds(Math.floorDiv(micros, 1_000_000))
                                        .setNanos(1000 * Math.floorMod(micros, 1_000_000))
                                        .build())
                                .build()
                        : randomMessage(field.getMessageType(), values);
        };
    }

    private static JsonNode expected(DynamicMessage message) {
        List<FieldDescriptor> fields = message.getDescriptorForType().getFields();
        if (message.getDescriptorForType().equals(Timestamp.getDescriptor())) {
            return JSON.textNode(Long.toString((Long) message.getField(fields.get(0)) * 1_000_000
                    + (Integer) message.getField(fields.get(1)) / 1000));
        }
        ObjectNode row = JSON.objectNode();
        for (FieldDescriptor field : fields) {
            if (field.isMapField()) {
                FieldDescriptor value = field.getMessageType().findFieldByNumber(2);
                ObjectNode map = row.putObject(field.getName());
                ((List<?>) message.getField(field))
                        .forEach(entry ->
                                map.set(keyOf(entry), expected(value, ((DynamicMessage) entry).getField(value))));
            } else if (field.isRepeated()) {
                row.putArray(field.getName())
                        .addAll(((List<?>) message.getField(field))
                                .stream().map(item -> expected(field, item)).toList());
            } else {
                row.set(
                        field.getName(),
                        field.hasPresence() && !message.hasField(field)
                                ? JSON.nullNode()
                                : expected(field, message.getField(field)));
            }
        }
        return row;
    }

    private static JsonNode expected(FieldDescriptor field, Object value) {
        return value instanceof DynamicMessage message
                ? expected(message)
                : JSON.textNode(
                        switch (field.getType()) {
                            case UINT32, FIXED32 -> Integer.toUnsignedString((Integer) value);
                            case UINT64, FIXED64 -> Long.toUnsignedString((Long) value);
                            case FLOAT, DOUBLE -> "~" + ((Number) value).doubleValue();
                            case BYTES -> HexFormat.of().formatHex(((ByteString) value).toByteArray());
                            default -> value.toString();
                        });
    }

    @Test
    void randomValuesOfRandomSchemasComeBackFromParquet() throws Exception {
        for (int seed = 0; seed < Integer.getInteger("weir.seeds", 60); seed++) {
            RandomValues values = new RandomValues(new Random(seed));
            FileDescriptor file = randomFile(values);
            String serialized =
                    Base64.getEncoder().encodeToString(file.toProto().toByteArray());
            String text = PayloadSchema.parse(new SchemaText(SchemaText.Language.PROTOBUF, serialized))
                    .text(false);
            SchemaTopic topic = topic(seed);
            int id = topic.proto(seed % 2 == 0 ? serialized : text);
            List<DynamicMessage> messages = Stream.generate(
                            () -> randomMessage(file.getMessageTypes().get(0), values))
                    .limit(30)
                    .toList();
            topic.write(
                    null, messages.stream().map(message -> framed(id, message)).toList());

            assertThat(topic.rows())
                    .map(SchemaTopic::plain)
                    .as("seed %d: %s", seed, text)
                    .isEqualTo(messages.stream().map(ProtobufTest::expected).toList());
            assertThat(topic.find(id).orElseThrow().canonical()).isEqualTo(text);
        }
    }

    @Test
    void fieldsTakenAsTheyComeGiveWhatAScanDoes() throws Exception {
        for (int seed = 0; seed < 40; seed++) {
            RandomValues values = new RandomValues(new Random(seed));
            Descriptor type = randomFile(values).getMessageTypes().get(0);
            SchemaTopic topic = topic(seed);
            int id = topic.proto(
                    Base64.getEncoder().encodeToString(type.getFile().toProto().toByteArray()));
            for (int round = 0; round < 150; round++) {
                ByteString fields = randomMessage(type, values).toByteString();
                if (round % 3 == 1) {
                    fields = fields.concat(randomMessage(type, values).toByteString());
                } else if (round % 3 == 2 && !fields.isEmpty()) {
                    fields = ByteString.copyFrom(AvroTest.damaged(fields.toByteArray(), values.random()));
                }
                String hex = HexFormat.of().formatHex(fields.toByteArray());

                // No schema has field 2, so the second is out of order.
                assertThat(topic.jsonOrRefusal(framed(id, "00" + hex)))
                        .as("seed %d: %s", seed, hex)
                        .isEqualTo(topic.jsonOrRefusal(framed(id, "001000" + hex)));
            }
        }
    }

    @Test
    void whatIsTakenOfDamagedPayloadsIsWhatProtobufCanParse() throws Exception {
        int refused = 0;
        for (int seed = 0; seed < 40; seed++) {
            RandomValues values = new RandomValues(new Random(seed));
            Descriptor type = randomFile(values).getMessageTypes().get(0);
            SchemaTopic topic = topic(seed);
            int id = topic.proto(
                    Base64.getEncoder().encodeToString(type.getFile().toProto().toByteArray()));
            for (int round = 0; round < 200; round++) {
                byte[] payload = AvroTest.damaged(framed(id, randomMessage(type, values)), values.random());
                topic.assertExcerptIsLikeTheWhole(payload, "f" + round % 5, round % 3 == 0 ? 2 : 256);
                if (topic.refusal(payload) != null) {
                    refused++;
                } else if (payload[5] == 0) {
                    assertThat(DynamicMessage.parseFrom(type, Arrays.copyOfRange(payload, 6, payload.length)))
                            .isNotNull();
                }
            }
        }
        assertThat(refused).isBetween(2000, 7500);
    }

    @Test
    void aRenamedFieldKeepsItsColumnEvenIfAnotherTakesItsName() throws Exception {
        SchemaTopic topic = topic("");
        byte[] before = framed(topic.proto("syntax = 'proto3'; message M { int32 a = 1; }"), "000805");
        byte[] after =
                framed(topic.proto("syntax = 'proto3'; message M { string a = 2; int32 b = 1; }"), "000806120178");
        topic.write(null, List.of(before, after));

        assertThat(topic.columns()).isEqualTo("v1 a int, a_2 string");
        assertThat(topic.lake.query("select a, a_2 from {views}")).containsExactly("5|null", "6|x");
    }

    @Test
    void indexesChooseTheMessageAndWellKnownTypesAreOneValue() throws Exception {
        SchemaTopic topic = topic("");
        int id = topic.proto("""
                syntax = "proto3";
                import "google/protobuf/wrappers.proto";
                import "google/protobuf/duration.proto";
                import "google/protobuf/struct.proto";
                import "google/type/date.proto";
                message First {}
                message Second {
                  map<string, int32> before = 1;
                  message Inner {
                    google.protobuf.Int32Value n = 1;
                    google.protobuf.Duration took = 2;
                    google.type.Date day = 3;
                    google.protobuf.Struct extra = 4;
                    Inner again = 5;
                  }
                }""");
        topic.write(
                null,
                List.of(framed(
                        id,
                        "040200" + "0a00" + "120408021005" + "1a0708e80f1002181d" + "22090a070a016b12022001"
                                + "2a00")));

        assertThat(topic.columns()).isEqualTo("v1 n int, took decimal(21,9), day date, extra json, again json");
        assertThat(topic.lake.query("select n, took, day, extra, again from {views}"))
                .containsExactly("0|2.000000005|2024-02-29|{\"k\":true}|{}");
        assertThat(topic.refusal(framed(id, "0208"))).contains("no message at the indexes [4]");
        assertThat(topic.refusal(framed(id, "feffffff0f"))).contains("message indexes");
    }

    @Test
    void aTextAndADescriptorThatNumberTheirMessagesDifferentlyAreTwoSchemas() throws Exception {
        PayloadSchema text = PayloadSchema.parse(new SchemaText(
                SchemaText.Language.PROTOBUF, "message M { map<string, string> tags = 1; message A {} }"));
        FileDescriptorProto.Builder asProtoc =
                FileDescriptorProto.parseFrom(Base64.getDecoder().decode(text.text(true))).toBuilder();
        DescriptorProto.Builder outer = asProtoc.getMessageTypeBuilder(0);
        outer.addNestedType(outer.getNestedType(0)).removeNestedType(0);
        PayloadSchema descriptor = PayloadSchema.parse(new SchemaText(
                SchemaText.Language.PROTOBUF,
                Base64.getEncoder().encodeToString(asProtoc.build().toByteArray())));

        assertThat(descriptor.canonical()).isEqualTo(text.canonical());
        assertThat(descriptor.identity()).isNotEqualTo(text.identity());
    }

    @Test
    void hostilePayloadsAndSchemasAreRefused() throws Exception {
        SchemaTopic topic = topic("");
        int id = topic.proto("message M { optional M m = 1; optional bytes b = 2; }");
        ByteString nested = ByteString.EMPTY;
        for (int level = 0; level < 5000; level++) {
            nested = BytesValue.of(nested.concat(ByteString.copyFrom(new byte[] {18, 0})))
                    .toByteString();
        }
        assertThat(topic.refusal(framed(id, "00" + HexFormat.of().formatHex(nested.toByteArray()))))
                .contains("nested more than");
        assertThat(topic.refusal(framed(id, "0012ffffffff07"))).contains("ends too soon");
        for (String schema : List.of(
                "message M {".repeat(50_000) + "}".repeat(50_000),
                "import 'default'; message M {}",
                "message M { optional N n = 1; }",
                "message",
                "x ".repeat(1 << 20))) {
            assertThatThrownBy(() -> topic.proto(schema)).isInstanceOf(IllegalArgumentException.class);
        }
    }
}

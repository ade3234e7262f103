package io.weir.views;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;

/** Random Avro schemas and values, each with what a table should hold of it. */
final class RandomAvro {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    private final Random random;
    private final RandomValues values;
    private int names;

    RandomAvro(long seed) {
        random = new Random(seed);
        values = new RandomValues(random);
    }

    Schema record(int depth) {
        return Schema.createRecord(
                "R" + names++,
                null,
                "test",
                false,
                IntStream.rangeClosed(0, random.nextInt(depth == 0 ? 8 : 3))
                        .mapToObj(index -> new Schema.Field("f" + index, type(depth + 1)))
                        .toList());
    }

    private Schema type(int depth) {
        return switch (random.nextInt(depth < 4 ? 9 : 4)) {
            case 4 -> record(depth);
            case 5 -> Schema.createArray(type(depth + 1));
            case 6 -> Schema.createMap(type(depth + 1));
            case 7, 8 -> {
                Map<String, Schema> branches = new LinkedHashMap<>();
                for (int count = 1 + random.nextInt(3); count > 0; count--) {
                    Schema branch = type(depth + 1);
                    branches.putIfAbsent(
                            branch.isUnion() ? "int" : branch.getFullName(),
                            branch.isUnion() ? Schema.create(Schema.Type.INT) : branch);
                }
                List<Schema> all = new ArrayList<>(branches.values());
                if (random.nextBoolean()) {
                    all.add(random.nextInt(all.size() + 1), Schema.create(Schema.Type.NULL));
                }
                yield Schema.createUnion(all);
            }
            default -> scalar();
        };
    }

    private Schema scalar() {
        int precision = 1 + random.nextInt(38);
        return switch (random.nextInt(9)) {
            case 0 ->
                Schema.createEnum(
                        "E" + names++, null, "test", List.of("A", "B", "C").subList(0, 1 + random.nextInt(3)));
            case 1 -> Schema.createFixed("F" + names++, null, "test", 1 + random.nextInt(4));
            case 2 ->
                LogicalTypes.decimal(precision, random.nextInt(precision))
                        .addToSchema(Schema.create(Schema.Type.BYTES));
            case 3 ->
                values.pick(LogicalTypes.date(), LogicalTypes.timeMillis()).addToSchema(Schema.create(Schema.Type.INT));
            case 4 ->
                values.pick(
                                LogicalTypes.timestampMillis(),
                                LogicalTypes.timestampMicros(),
                                LogicalTypes.localTimestampMicros(),
                                LogicalTypes.timeMicros())
                        .addToSchema(Schema.create(Schema.Type.LONG));
            default ->
                Schema.create(Schema.Type.valueOf(
                        values.pick("BOOLEAN", "INT", "LONG", "FLOAT", "DOUBLE", "STRING", "BYTES")));
        };
    }

    Value value(Schema schema) {
        if (schema.getLogicalType() != null) {
            return logical(schema);
        }
        byte[] bytes = values.bytes(schema.getType() == Schema.Type.FIXED ? schema.getFixedSize() : random.nextInt(5));
        return switch (schema.getType()) {
            case NULL -> new Value(null, JSON.nullNode());
            case BOOLEAN -> shown(random.nextBoolean());
            case INT -> shown(values.narrow());
            case LONG -> shown(values.wide());
            case FLOAT -> shown(values.single());
            case DOUBLE -> shown(values.real());
            case STRING -> shown(values.text());
            case BYTES -> shown(ByteBuffer.wrap(bytes), HexFormat.of().formatHex(bytes));
            case FIXED ->
                shown(new GenericData.Fixed(schema, bytes), HexFormat.of().formatHex(bytes));
            case ENUM ->
                shown(new GenericData.EnumSymbol(
                        schema, values.pick(schema.getEnumSymbols().toArray())));
            case ARRAY -> {
                List<Value> items = Stream.generate(() -> value(schema.getElementType()))
                        .limit(random.nextInt(3))
                        .toList();
                yield new Value(
                        items.stream().map(Value::datum).toList(),
                        JSON.arrayNode()
                                .addAll(items.stream().map(Value::expected).toList()));
            }
            case MAP ->
                members(
                        Stream.generate(values::text).limit(random.nextInt(3)).distinct(),
                        key -> schema.getValueType(),
                        new HashMap<String, Object>(),
                        Map::put);
            case RECORD ->
                members(
                        schema.getFields().stream().map(Schema.Field::name),
                        name -> schema.getField(name).schema(),
                        new GenericData.Record(schema),
                        GenericData.Record::put);
            case UNION -> union(schema.getTypes());
        };
    }

    private <T> Value members(Stream<String> keys, Function<String, Schema> types, T datum, Putter<T> put) {
        ObjectNode expected = JSON.objectNode();
        for (String key : keys.toList()) {
            Value member = value(types.apply(key));
            put.put(datum, key, member.datum);
            expected.set(key, member.expected);
        }
        return new Value(datum, expected);
    }

    private Value union(List<Schema> branches) {
        Schema chosen = branches.get(random.nextInt(branches.size()));
        Value value = value(chosen);
        List<Schema> others =
                branches.stream().filter(branch -> !branch.isNullable()).toList();
        if (others.size() == 1 || chosen.isNullable()) {
            return value;
        }
        ObjectNode row = JSON.objectNode();
        others.forEach(branch -> row.putNull(branch.getName()));
        return new Value(value.datum, row.set(chosen.getName(), value.expected));
    }

    private Value logical(Schema schema) {
        if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
            BigInteger unscaled = new BigInteger(130, random)
                    .mod(BigInteger.TEN.pow(decimal.getPrecision()))
                    .multiply(BigInteger.valueOf(values.pick(1, -1)));
            return shown(
                    ByteBuffer.wrap(unscaled.toByteArray()),
                    new BigDecimal(unscaled, decimal.getScale()).toPlainString());
        }
        long micros = values.micros();
        long ofDay = Math.floorMod(micros, 86_400_000_000L);
        return switch (schema.getLogicalType().getName()) {
            case "date" -> shown((int) (micros / 86_400_000_000L));
            case "time-millis" -> shown((int) (ofDay / 1000), ofDay / 1000 * 1000);
            case "time-micros" -> shown(ofDay);
            case "timestamp-millis" -> shown(micros / 1000, micros / 1000 * 1000);
            default -> shown(micros);
        };
    }

    private static Value shown(Object datum) {
        return shown(
                datum,
                datum instanceof Float || datum instanceof Double ? "~" + ((Number) datum).doubleValue() : datum);
    }

    private static Value shown(Object datum, Object text) {
        return new Value(datum, JSON.textNode(text.toString()));
    }

    /** By Avro's own writer, in blocks with their sizes if asked. */
    static byte[] encode(Schema schema, Object datum, boolean blocks) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        var encoder = blocks
                ? EncoderFactory.get().blockingBinaryEncoder(bytes, null)
                : EncoderFactory.get().binaryEncoder(bytes, null);
        new GenericDatumWriter<>(schema).write(datum, encoder);
        encoder.flush();
        return bytes.toByteArray();
    }

    record Value(Object datum, JsonNode expected) {}

    private interface Putter<T> {
        void put(T datum, String key, Object value);
    }
}

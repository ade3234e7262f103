package io.weir.views.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.DoubleVector;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/** Adds random values to vectors, and gives each as the JSON that {@link #asText} makes DuckDB print. */
final class RandomRows {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    private final Random random;
    private final int variety;

    /** With little variety, columns get dictionaries. */
    RandomRows(long seed, int variety) {
        this.random = new Random(seed);
        this.variety = variety;
    }

    JsonNode add(Field field, Vector vector) {
        if (!field.required() && random.nextInt(5) == 0) {
            vector.addNull();
            return JSON.nullNode();
        }
        if (field.type() instanceof Type.Row row) {
            ObjectNode object = JSON.objectNode();
            for (int index = 0; index < row.fields().size(); index++) {
                Field child = row.fields().get(index);
                object.set(child.name(), add(child, ((RowVector) vector).field(index)));
            }
            ((RowVector) vector).endRow();
            return object;
        }
        if (vector instanceof ListVector list) {
            ArrayNode array = JSON.arrayNode();
            for (int left = random.nextInt(4); left > 0; left--) {
                if (field.type() instanceof Type.MapOf map) {
                    RowVector entries = (RowVector) list.elements();
                    ((BytesVector) entries.field(0)).add(("k" + left).getBytes(UTF_8), 0, 2);
                    array.addObject().put("key", "k" + left).set("value", add(map.value(), entries.field(1)));
                    entries.endRow();
                } else {
                    array.add(add(((Type.ListOf) field.type()).element(), list.elements()));
                }
            }
            list.endRow();
            return array;
        }
        return JSON.textNode(addScalar(field.type(), vector, new SplittableRandom(random.nextInt(variety))));
    }

    private static String addScalar(Type type, Vector vector, SplittableRandom random) {
        if (vector instanceof DoubleVector doubles) {
            double value = random.nextInt(-4000, 4000) / 8.0;
            doubles.add(value);
            return Double.toString(value);
        }
        if (type instanceof Type.Decimal decimal) {
            BigInteger unscaled = new BigInteger(130, new Random(random.nextLong()))
                    .mod(BigInteger.TEN.pow(decimal.precision()))
                    .multiply(BigInteger.valueOf(random.nextBoolean() ? 1 : -1));
            if (vector instanceof LongVector longs) {
                longs.add(unscaled.longValueExact());
            } else {
                ByteBuffer bytes = ByteBuffer.allocate(16)
                        .putLong(unscaled.shiftRight(64).longValue())
                        .putLong(unscaled.longValue());
                ((BytesVector) vector).add(bytes.array(), 0, 16);
            }
            return new BigDecimal(unscaled, decimal.scale()).toPlainString();
        }
        if (vector instanceof BytesVector bytes) {
            String text = random.nextInt(4) == 0
                    ? "a".repeat(random.nextInt(10)) + "~é".substring(random.nextInt(3))
                    : "é傘😀".repeat(random.nextInt(12)) + random.nextInt();
            byte[] encoded = text.getBytes(UTF_8);
            bytes.add(encoded, 0, encoded.length);
            return text;
        }
        long value = switch ((Type.Scalar) type) {
            case BOOLEAN -> random.nextInt(2);
            case INT -> random.nextInt();
            case DATE -> random.nextInt(-700_000, 2_900_000);
            case TIME -> random.nextLong(86_400_000_000L);
            case TIMESTAMP -> random.nextLong(-62_000_000_000_000_000L, 250_000_000_000_000_000L);
            default -> random.nextLong();
        };
        ((LongVector) vector).add(value);
        return Long.toString(value);
    }

    /** A DuckDB expression that turns every scalar in a value into text. */
    static String asText(Type type, String value) {
        String item = "x" + value.length();
        if (type instanceof Type.Row row) {
            return "CASE WHEN " + value + " IS NOT NULL THEN {"
                    + row.fields().stream()
                            .map(field -> "'" + field.name() + "': "
                                    + asText(field.type(), value + "['" + field.name() + "']"))
                            .collect(Collectors.joining(", "))
                    + "} END";
        }
        if (type instanceof Type.ListOf list) {
            return "list_transform(" + value + ", lambda " + item + ": "
                    + asText(list.element().type(), item) + ")";
        }
        if (type instanceof Type.MapOf map) {
            return "list_transform(map_entries(" + value + "), lambda " + item + ": "
                    + asText(new Type.Row(List.of(map.key(), map.value())), item) + ")";
        }
        String pattern = type instanceof Type.Scalar scalar
                ? switch (scalar) {
                    case BOOLEAN -> "%s::INT";
                    case BYTES -> "decode(%s)";
                    case DATE -> "%s - DATE '1970-01-01'";
                    case TIME, TIMESTAMP -> "epoch_us(%s)";
                    default -> "%s";
                }
                : "%s";
        return "(" + pattern.replace("%s", value) + ")::VARCHAR";
    }
}

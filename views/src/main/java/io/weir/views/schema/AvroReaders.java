package io.weir.views.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.views.json.MismatchException;
import io.weir.views.type.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Compiles an Avro schema into readers. Avro's own would make an object for each value, and an array for any length that is declared. */
final class AvroReaders {
    private static final int MAX_PRECISION = 38;

    /** To turn a number into digits takes time by the square of its size. */
    private static final int MAX_DECIMAL_BYTES = 512;

    private static final byte[] NULL = "null".getBytes(UTF_8);

    private final Map<String, ValueReader> named = new HashMap<>();

    ValueReader of(Schema schema) {
        return switch (schema.getType()) {
            case NULL -> ValueReader.scalar(Type.Scalar.JSON, (in, out) -> out.raw(NULL));
            case BOOLEAN ->
                ValueReader.scalar(Type.Scalar.BOOLEAN, (in, out) -> out.bool(choice(in.bytes[in.take(1)], 2) == 1));
            case INT -> integer(logical(schema));
            case LONG -> wide(logical(schema));
            case FLOAT ->
                ValueReader.scalar(Type.Scalar.FLOAT, (in, out) -> out.number(Float.intBitsToFloat(in.fixed32())));
            case DOUBLE ->
                ValueReader.scalar(Type.Scalar.DOUBLE, (in, out) -> out.number(Double.longBitsToDouble(in.fixed64())));
            case STRING -> ValueReader.scalar(Type.Scalar.STRING, AvroReaders::string);
            case BYTES, FIXED -> binary(schema);
            case ENUM ->
                symbols(schema.getEnumSymbols().stream().map(JsonOutput::quoted).toList());
            case ARRAY -> new Blocks(Shape.Kind.LIST, of(schema.getElementType()));
            case MAP -> new Blocks(Shape.Kind.MAP, of(schema.getValueType()));
            case UNION -> new Union(schema.getTypes());
            case RECORD ->
                named.containsKey(schema.getFullName()) ? named.get(schema.getFullName()) : new Fields(schema);
        };
    }

    private static String logical(Schema schema) {
        LogicalType type = schema.getLogicalType();
        return type == null ? "" : type.getName();
    }

    private static int choice(long index, int choices) {
        if (index < 0 || index >= choices) {
            throw new MismatchException("has choice " + index + ", where its schema has " + choices);
        }
        return (int) index;
    }

    private static void string(WireInput in, JsonOutput out) {
        int start = in.take(in.zigzag());
        out.string(in.bytes, start, in.at - start);
    }

    private static ValueReader symbols(List<byte[]> symbols) {
        return ValueReader.scalar(
                Type.Scalar.STRING, (in, out) -> out.raw(symbols.get(choice(in.zigzag(), symbols.size()))));
    }

    private static long readInt(WireInput in) {
        long value = in.zigzag();
        if (value != (int) value) {
            throw new MismatchException("is too large for an int");
        }
        return value;
    }

    private static ValueReader integer(String logical) {
        return switch (logical) {
            case "date" -> ValueReader.scalar(Type.Scalar.DATE, (in, out) -> out.date(readInt(in)));
            case "time-millis" -> ValueReader.scalar(Type.Scalar.TIME, (in, out) -> out.time(readInt(in) * 1_000_000));
            default -> ValueReader.scalar(Type.Scalar.INT, (in, out) -> out.number(readInt(in)));
        };
    }

    private static ValueReader wide(String logical) {
        if (logical.equals("time-micros")) {
            return ValueReader.scalar(
                    Type.Scalar.TIME, (in, out) -> out.time(TimeUnit.MICROSECONDS.toNanos(in.zigzag())));
        }
        if (!logical.contains("timestamp-")) {
            return ValueReader.scalar(Type.Scalar.LONG, (in, out) -> out.number(in.zigzag()));
        }
        int perSecond = logical.endsWith("millis") ? 1000 : logical.endsWith("micros") ? 1_000_000 : 1_000_000_000;
        boolean utc = !logical.startsWith("local");
        return ValueReader.scalar(Type.Scalar.TIMESTAMP, (in, out) -> {
            long time = in.zigzag();
            out.timestamp(
                    Math.floorDiv(time, perSecond), Math.floorMod(time, perSecond) * (1_000_000_000 / perSecond), utc);
        });
    }

    private static ValueReader binary(Schema schema) {
        ToIntFunction<WireInput> take = schema.getType() == Schema.Type.FIXED
                ? in -> in.take(schema.getFixedSize())
                : in -> in.take(in.zigzag());
        if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
            return ValueReader.scalar(
                    decimal.getPrecision() > MAX_PRECISION
                            ? Type.Scalar.STRING
                            : new Type.Decimal(decimal.getPrecision(), decimal.getScale()),
                    (in, out) -> out.raw(decimal(unscaled(in, take.applyAsInt(in)), decimal.getScale())));
        }
        return switch (logical(schema)) {
            case "uuid" ->
                ValueReader.scalar(Type.Scalar.STRING, (in, out) -> {
                    ByteBuffer halves = ByteBuffer.wrap(in.bytes, take.applyAsInt(in), 2 * Long.BYTES);
                    out.raw("\"" + new UUID(halves.getLong(), halves.getLong()) + "\"");
                });
            case "big-decimal" ->
                ValueReader.scalar(Type.Scalar.STRING, (in, out) -> {
                    WireInput parts = new WireInput().set(in.bytes, take.applyAsInt(in), in.at);
                    out.raw(decimal(unscaled(parts, parts.take(parts.zigzag())), (int) readInt(parts)));
                });
            default ->
                ValueReader.scalar(Type.Scalar.BYTES, (in, out) -> {
                    int start = take.applyAsInt(in);
                    out.base64(in.bytes, start, in.at - start);
                });
        };
    }

    /** The two's complement that ends where the input stands. */
    static BigInteger unscaled(WireInput in, int start) {
        if (in.at - start > MAX_DECIMAL_BYTES) {
            throw new MismatchException("is a decimal of more than " + MAX_DECIMAL_BYTES + " bytes");
        }
        return in.at == start ? BigInteger.ZERO : new BigInteger(in.bytes, start, in.at - start);
    }

    static String decimal(BigInteger unscaled, int scale) {
        BigDecimal value = new BigDecimal(unscaled, scale);
        return scale >= 0 && scale <= 2 * MAX_DECIMAL_BYTES ? value.toPlainString() : value.toString();
    }

    /** An array or a map. */
    private static final class Blocks extends ValueReader {
        private final Shape.Kind kind;
        private final ValueReader values;

        Blocks(Shape.Kind kind, ValueReader values) {
            this.kind = kind;
            this.values = values;
        }

        @Override
        void read(WireInput in, JsonOutput out, @Nullable Renaming names) {
            out.open(kind == Shape.Kind.MAP ? '{' : '[');
            for (long count = in.zigzag(); count != 0; count = in.zigzag()) {
                if (count < 0) {
                    // The block's size follows, for readers that skip.
                    in.zigzag();
                }
                for (long left = Math.abs(count); left != 0; left--) {
                    if (kind == Shape.Kind.MAP) {
                        string(in, out);
                        out.raw(':');
                    }
                    values.read(in, out, names);
                    out.comma();
                }
            }
            out.close(kind == Shape.Kind.MAP ? '}' : ']');
        }

        @Override
        Shape shape(Expansion within) {
            return within.of(this, kind, () -> List.of(values.shape(within)));
        }
    }

    /** With one type beside null it is that type. Otherwise it is an object with one member, named after the type that it has. */
    private final class Union extends ValueReader {
        private final List<Member> branches = new ArrayList<>();
        private final int count;
        private int nullAt = Integer.MAX_VALUE;

        Union(List<Schema> types) {
            count = types.size();
            Map<String, Long> uses =
                    types.stream().collect(Collectors.groupingBy(Schema::getName, Collectors.counting()));
            for (Schema type : types) {
                if (type.getType() == Schema.Type.NULL) {
                    nullAt = branches.size();
                } else {
                    String name = uses.getOrDefault(type.getName(), 0L) == 1 ? type.getName() : type.getFullName();
                    branches.add(new Member(name, List.of(type.getFullName()), of(type)));
                }
            }
        }

        @Override
        void read(WireInput in, JsonOutput out, @Nullable Renaming names) {
            int index = choice(in.zigzag(), count);
            if (index == nullAt) {
                out.raw(NULL);
            } else if (branches.size() == 1) {
                branches.get(0).reader.read(in, out, names);
            } else {
                int branch = index > nullAt ? index - 1 : index;
                out.open('{');
                branches.get(branch).read(in, out, names, branch);
                out.close('}');
            }
        }

        @Override
        Shape shape(Expansion within) {
            return branches.size() == 1 ? branches.get(0).reader.shape(within) : Member.row(this, branches, within);
        }
    }

    /** A record. */
    private final class Fields extends ValueReader {
        private final Member[] members;

        Fields(Schema record) {
            named.put(record.getFullName(), this);
            members = new Member[record.getFields().size()];
            for (Schema.Field field : record.getFields()) {
                members[field.pos()] = new Member(
                        field.name(),
                        Stream.concat(Stream.of(field.name()), field.aliases().stream())
                                .toList(),
                        of(field.schema()));
            }
        }

        @Override
        void read(WireInput in, JsonOutput out, @Nullable Renaming names) {
            out.open('{');
            for (int index = 0; index < members.length; index++) {
                members[index].read(in, out, names, index);
            }
            out.close('}');
        }

        @Override
        Shape shape(Expansion within) {
            return Member.row(this, List.of(members), within);
        }
    }

    private static final class Member {
        private final String name;
        private final List<String> keys;
        private final byte[] label;
        final ValueReader reader;

        Member(String name, List<String> keys, ValueReader reader) {
            this.name = name;
            this.keys = keys;
            this.label = JsonOutput.label(name);
            this.reader = reader;
        }

        static Shape row(ValueReader type, List<Member> members, ValueReader.Expansion within) {
            return within.of(
                    type,
                    Shape.Kind.ROW,
                    () -> members.stream()
                            .map(member -> member.reader.shape(within).named(member.name, member.keys))
                            .toList());
        }

        void read(WireInput in, JsonOutput out, @Nullable Renaming names, int index) {
            out.member(Renaming.label(names, index, label));
            try {
                reader.read(in, out, Renaming.inner(names, index));
            } catch (MismatchException e) {
                throw e.within("." + name);
            }
            out.comma();
        }
    }
}

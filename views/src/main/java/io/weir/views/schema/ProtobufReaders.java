package io.weir.views.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import com.google.protobuf.WireFormat;
import io.weir.views.json.MismatchException;
import io.weir.views.type.Type;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles a Protobuf message type into readers. Each reader's input holds exactly its value, or for numbers, a packed run of them. */
final class ProtobufReaders {
    /** What is counted for keeping the place of one value. */
    private static final int PLACE_BYTES = 16;

    private static final byte[] ZEROS = new byte[Long.BYTES];

    private final Map<Descriptor, ValueReader> messages = new HashMap<>();

    ValueReader of(Descriptor type) {
        ValueReader known = messages.get(type);
        return known != null ? known : WellKnownTypes.reader(type).orElseGet(() -> new Message(type));
    }

    private ValueReader of(FieldDescriptor field) {
        return switch (field.getType()) {
            case BOOL -> ValueReader.scalar(Type.Scalar.BOOLEAN, (in, out) -> out.bool(in.varint() != 0));
            case INT32 -> ValueReader.scalar(Type.Scalar.INT, (in, out) -> out.number((long) (int) in.varint()));
            case SINT32 ->
                ValueReader.scalar(
                        Type.Scalar.INT,
                        (in, out) -> out.number((long) CodedInputStream.decodeZigZag32((int) in.varint())));
            case SFIXED32 -> ValueReader.scalar(Type.Scalar.INT, (in, out) -> out.number((long) in.fixed32()));
            case UINT32 ->
                ValueReader.scalar(
                        Type.Scalar.LONG, (in, out) -> out.number(Integer.toUnsignedLong((int) in.varint())));
            case FIXED32 ->
                ValueReader.scalar(Type.Scalar.LONG, (in, out) -> out.number(Integer.toUnsignedLong(in.fixed32())));
            case INT64 -> ValueReader.scalar(Type.Scalar.LONG, (in, out) -> out.number(in.varint()));
            case SINT64 -> ValueReader.scalar(Type.Scalar.LONG, (in, out) -> out.number(in.zigzag()));
            case SFIXED64 -> ValueReader.scalar(Type.Scalar.LONG, (in, out) -> out.number(in.fixed64()));
            case UINT64 -> ValueReader.scalar(new Type.Decimal(20, 0), (in, out) -> out.unsigned(in.varint()));
            case FIXED64 -> ValueReader.scalar(new Type.Decimal(20, 0), (in, out) -> out.unsigned(in.fixed64()));
            case FLOAT ->
                ValueReader.scalar(Type.Scalar.FLOAT, (in, out) -> out.number(Float.intBitsToFloat(in.fixed32())));
            case DOUBLE ->
                ValueReader.scalar(Type.Scalar.DOUBLE, (in, out) -> out.number(Double.longBitsToDouble(in.fixed64())));
            case STRING ->
                ValueReader.scalar(Type.Scalar.STRING, (in, out) -> out.string(in.bytes, in.at, in.end - in.at));
            case BYTES ->
                ValueReader.scalar(Type.Scalar.BYTES, (in, out) -> out.base64(in.bytes, in.at, in.end - in.at));
            case ENUM -> symbols(field.getEnumType());
            case MESSAGE -> field.isMapField() ? new Message(field.getMessageType()) : of(field.getMessageType());
            case GROUP ->
                throw new IllegalArgumentException(
                        "field " + field.getFullName() + " is a group, which Weir cannot read");
        };
    }

    /** A number that the schema lacks is given as its digits. */
    private static ValueReader symbols(EnumDescriptor type) {
        Map<Integer, byte[]> names = new HashMap<>();
        type.getValues()
                .forEach(value -> names.putIfAbsent(
                        value.getNumber(),
                        type.getFullName().equals("google.protobuf.NullValue")
                                ? "null".getBytes(UTF_8)
                                : JsonOutput.quoted(value.getName())));
        return ValueReader.scalar(Type.Scalar.STRING, (in, out) -> {
            int number = (int) in.varint();
            byte[] name = names.get(number);
            out.raw(name == null ? JsonOutput.quoted(Integer.toString(number)) : name);
        });
    }

    /** 0 at the end. */
    private static int nextTag(WireInput in) {
        return in.hasMore() ? FieldPlaces.tag(in) : 0;
    }

    private final class Message extends ValueReader {
        private final Descriptor type;
        private final int[] numbers;

        /** In the order of their numbers, as {@link #numbers} are. */
        private final Member[] byNumber;

        private final Member[] members;
        private final boolean wrapper;
        private final boolean entry;
        private final boolean streams;

        Message(Descriptor type) {
            messages.put(type, this);
            this.entry = type.getOptions().getMapEntry();
            this.type = type;
            this.wrapper = WellKnownTypes.isWrapper(type);
            this.members = new Member[type.getFields().size()];
            type.getFields().forEach(field -> members[field.getIndex()] = new Member(field, of(field)));
            this.byNumber = Stream.of(members)
                    .sorted(Comparator.comparingInt(member -> member.field.getNumber()))
                    .toArray(Member[]::new);
            this.numbers = Stream.of(byNumber)
                    .mapToInt(member -> member.field.getNumber())
                    .toArray();
            this.streams = !entry
                    && !wrapper
                    && Arrays.equals(members, byNumber)
                    && type.getOneofs().size() <= Long.SIZE;
        }

        @Override
        void read(WireInput in, JsonOutput out, @Nullable Renaming names) {
            if (streams && in.expectsOrder) {
                stream(in, out, names);
                return;
            }
            byte[] bytes = in.bytes;
            FieldPlaces places = scan(in, out);
            if (entry) {
                boolean quoted = members[0].field.getType() != FieldDescriptor.Type.STRING;
                out.raw(quoted ? "\"" : "");
                members[0].write(places, bytes, in, out, null);
                out.raw(quoted ? "\":" : ":");
                members[1].write(places, bytes, in, out, names);
            } else if (wrapper) {
                out.enter();
                Stream.of(members)
                        .filter(member -> member.isShown(places))
                        .findFirst()
                        .ifPresentOrElse(member -> member.write(places, bytes, in, out, null), () -> out.raw("null"));
                out.leave();
            } else {
                writeMembers(places, bytes, in, out, names);
            }
        }

        /** Libraries write each field once and by its number, which needs no scan. */
        private void stream(WireInput in, JsonOutput out, @Nullable Renaming names) {
            out.spend(members.length);
            out.open('{');
            int tag = nextTag(in);
            long oneofs = 0;
            for (Member member : members) {
                boolean present = tag >>> 3 == member.number;
                if (present ? (oneofs & member.oneofBit) != 0 : member.required) {
                    throw new MismatchException("is not in order");
                }
                if (present || !member.hasPresence) {
                    oneofs |= member.oneofBit;
                    out.member(Renaming.label(names, member.index, member.label));
                    tag = member.stream(tag, in, out, Renaming.inner(names, member.index));
                    out.comma();
                }
            }
            if (tag != 0) {
                throw new MismatchException("is not in order");
            }
            out.close('}');
        }

        private void writeMembers(
                FieldPlaces places, byte[] bytes, WireInput in, JsonOutput out, @Nullable Renaming names) {
            out.open('{');
            for (Member member : members) {
                try {
                    if (member.isShown(places)) {
                        out.member(Renaming.label(names, member.index, member.label));
                        member.write(places, bytes, in, out, Renaming.inner(names, member.index));
                        out.comma();
                    } else if (member.required) {
                        throw new MismatchException("is required, and missing");
                    }
                } catch (MismatchException e) {
                    throw e.within("." + member.field.getName());
                }
            }
            out.close('}');
        }

        private FieldPlaces scan(WireInput in, JsonOutput out) {
            out.spend(members.length);
            FieldPlaces places = new FieldPlaces(members.length);
            while (in.hasMore()) {
                int tag = FieldPlaces.tag(in);
                int wireType = WireFormat.getTagWireType(tag);
                int start = FieldPlaces.skip(in, wireType);
                int number = tag >>> 3;
                int found = number <= numbers.length && numbers[number - 1] == number
                        ? number - 1
                        : Arrays.binarySearch(numbers, number);
                if (found >= 0) {
                    out.spend(PLACE_BYTES);
                    byNumber[found].note(places, wireType, start, in.at, out);
                }
            }
            return places;
        }

        @Override
        Shape shape(Expansion within) {
            if (entry) {
                return members[1].reader.shape(within);
            }
            if (wrapper) {
                return WellKnownTypes.isJson(type) ? Shape.JSON : members[0].reader.shape(within);
            }
            return within.of(
                    this,
                    Shape.Kind.ROW,
                    () -> Stream.of(members).map(member -> member.shape(within)).toList());
        }
    }

    private static final class Member {
        final FieldDescriptor field;
        final ValueReader reader;
        final int index;
        final int number;
        final long oneofBit;
        final byte[] label;
        final boolean required;
        final boolean hasPresence;
        private final boolean repeated;
        private final boolean packable;
        private final boolean merged;
        private final boolean map;
        private final int wireType;
        private final @Nullable OneofDescriptor oneof;

        Member(FieldDescriptor field, ValueReader reader) {
            this.field = field;
            this.reader = reader;
            this.index = field.getIndex();
            this.label = JsonOutput.label(field.getName());
            this.required = field.isRequired();
            this.hasPresence = field.hasPresence();
            this.repeated = field.isRepeated();
            this.packable = field.isPackable();
            this.merged = field.getType() == FieldDescriptor.Type.MESSAGE;
            this.map = field.isMapField();
            this.wireType = field.getLiteType().getWireType();
            this.oneof = field.getRealContainingOneof();
            this.number = field.getNumber();
            this.oneofBit = oneof == null ? 0 : 1L << oneof.getIndex();
        }

        private void checkWireType(int givenType) {
            if (givenType != wireType && !(packable && givenType == WireFormat.WIRETYPE_LENGTH_DELIMITED)) {
                throw new MismatchException("has another wire type than its schema's").within("." + field.getName());
            }
        }

        void note(FieldPlaces places, int givenType, int start, int end, JsonOutput out) {
            checkWireType(givenType);
            if (oneof != null && places.first(index) == FieldPlaces.NONE) {
                out.spend(oneof.getFieldCount());
                oneof.getFields().forEach(rival -> places.clear(rival.getIndex()));
            }
            places.add(index, start, end);
        }

        boolean isShown(FieldPlaces places) {
            return !hasPresence || places.first(index) != FieldPlaces.NONE;
        }

        void write(FieldPlaces places, byte[] bytes, WireInput in, JsonOutput out, @Nullable Renaming names) {
            if (repeated) {
                out.open(map ? '{' : '[');
                for (int place = places.first(index); place != FieldPlaces.NONE; place = places.next(place)) {
                    writeItems(places.at(place, bytes, in), out, names);
                }
                out.close(map ? '}' : ']');
            } else if (places.first(index) == FieldPlaces.NONE) {
                writeDefault(in, out, names);
            } else {
                reader.read(
                        merged ? places.joined(index, bytes, in, out) : places.at(places.last(index), bytes, in),
                        out,
                        names);
            }
        }

        /** Writes the field from its first tag on, or its default if that is another's. Returns the tag after it. */
        int stream(int first, WireInput in, JsonOutput out, @Nullable Renaming names) {
            byte[] bytes = in.bytes;
            int end = in.end;
            int tag = first;
            if (repeated) {
                out.open(map ? '{' : '[');
            } else if (tag >>> 3 != number) {
                int at = in.at;
                writeDefault(in, out, names);
                in.set(bytes, at, end);
            }
            for (boolean more = true; more && tag >>> 3 == number; more = repeated) {
                checkWireType(WireFormat.getTagWireType(tag));
                out.spend(PLACE_BYTES + (oneof == null ? 0L : oneof.getFieldCount()));
                int start = FieldPlaces.skip(in, WireFormat.getTagWireType(tag));
                int next = in.at;
                in.set(bytes, start, next);
                if (repeated) {
                    writeItems(in, out, names);
                } else {
                    reader.read(in, out, names);
                }
                tag = nextTag(in.set(bytes, next, end));
            }
            if (repeated) {
                out.close(map ? '}' : ']');
            }
            return tag;
        }

        private void writeItems(WireInput in, JsonOutput out, @Nullable Renaming names) {
            for (boolean more = !packable || in.hasMore(); more; more = packable && in.hasMore()) {
                reader.read(in, out, names);
                out.comma();
            }
        }

        /** Every type's default is written as zeros, or as nothing. */
        private void writeDefault(WireInput in, JsonOutput out, @Nullable Renaming names) {
            reader.read(
                    in.set(ZEROS, 0, wireType == WireFormat.WIRETYPE_LENGTH_DELIMITED ? 0 : ZEROS.length), out, names);
        }

        Shape shape(ValueReader.Expansion within) {
            Shape value = repeated
                    ? within.of(this, map ? Shape.Kind.MAP : Shape.Kind.LIST, () -> List.of(reader.shape(within)))
                    : reader.shape(within);
            return value.named(
                    field.getName(),
                    List.of(field.getContainingType().getFullName() + "#" + field.getNumber(), field.getName()));
        }
    }
}

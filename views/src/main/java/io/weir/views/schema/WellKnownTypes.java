package io.weir.views.schema;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.WireFormat;
import io.weir.views.json.MismatchException;
import io.weir.views.type.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Protobuf files that any schema may import, and those of their types that stand for one value. */
final class WellKnownTypes {
    /** Confluent's serializers take these two as given. The first has only options, which need no definition. */
    static final Map<String, String> CONFLUENT_FILES = Map.of(
            "confluent/meta.proto",
            "syntax = 'proto3'; package confluent;",
            "confluent/type/decimal.proto",
            "syntax = 'proto3'; package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }");

    private static final Map<String, FileDescriptor> GOOGLE_FILES = Stream.of(
                    com.google.protobuf.AnyProto.getDescriptor(),
                    com.google.protobuf.DescriptorProtos.getDescriptor(),
                    com.google.protobuf.DurationProto.getDescriptor(),
                    com.google.protobuf.EmptyProto.getDescriptor(),
                    com.google.protobuf.FieldMaskProto.getDescriptor(),
                    com.google.protobuf.StructProto.getDescriptor(),
                    com.google.protobuf.TimestampProto.getDescriptor(),
                    com.google.protobuf.WrappersProto.getDescriptor(),
                    com.google.type.CalendarPeriodProto.getDescriptor(),
                    com.google.type.ColorProto.getDescriptor(),
                    com.google.type.DateProto.getDescriptor(),
                    com.google.type.DateTimeProto.getDescriptor(),
                    com.google.type.DayOfWeekProto.getDescriptor(),
                    com.google.type.DecimalProto.getDescriptor(),
                    com.google.type.FractionProto.getDescriptor(),
                    com.google.type.IntervalProto.getDescriptor(),
                    com.google.type.LatLngProto.getDescriptor(),
                    com.google.type.MoneyProto.getDescriptor(),
                    com.google.type.MonthProto.getDescriptor(),
                    com.google.type.PhoneNumberProto.getDescriptor(),
                    com.google.type.PostalAddressProto.getDescriptor(),
                    com.google.type.TimeOfDayProto.getDescriptor())
            .collect(Collectors.toMap(FileDescriptor::getName, file -> file));

    private static final int NANOS_PER_SECOND = 1_000_000_000;

    private WellKnownTypes() {}

    static Optional<FileDescriptor> googleFile(String name) {
        return Optional.ofNullable(GOOGLE_FILES.get(name));
    }

    /** Whether it is shown as its one field that is set. */
    static boolean isWrapper(Descriptor type) {
        FileDescriptor file = type.getFile();
        return file.equals(GOOGLE_FILES.get(file.getName()))
                && file.getName().matches("google/(protobuf/(wrappers|struct)|type/decimal)\\.proto");
    }

    static boolean isJson(Descriptor wrapper) {
        return wrapper.getFile().getName().endsWith("struct.proto");
    }

    static Optional<ValueReader> reader(Descriptor type) {
        return Optional.ofNullable(
                switch (type.getFullName()) {
                    case "google.protobuf.Timestamp" ->
                        ofNumbers(
                                Type.Scalar.TIMESTAMP, (parts, out) -> out.timestamp(parts[1], nanos(parts[2]), true));
                    case "google.protobuf.Duration" ->
                        ofNumbers(
                                new Type.Decimal(21, 9),
                                (parts, out) -> out.raw(BigDecimal.valueOf(parts[1])
                                        .add(new BigDecimal((int) parts[2]).movePointLeft(9))
                                        .toPlainString()));
                    // A date may lack its year or its day. Its payload is kept, and a column of type date rejects it.
                    case "google.type.Date" ->
                        ofNumbers(
                                Type.Scalar.DATE,
                                (parts, out) -> out.raw(String.format(
                                        Locale.ROOT, "\"%04d-%02d-%02d\"", parts[1], parts[2], parts[3])));
                    case "google.type.TimeOfDay" ->
                        ofNumbers(
                                Type.Scalar.TIME,
                                (parts, out) -> out.raw(String.format(
                                        Locale.ROOT,
                                        "\"%02d:%02d:%02d.%09d\"",
                                        parts[1],
                                        parts[2],
                                        parts[3],
                                        nanos(parts[4]))));
                    case "confluent.type.Decimal" -> ValueReader.scalar(Type.Scalar.STRING, WellKnownTypes::decimal);
                    default -> null;
                });
    }

    private static int nanos(long nanos) {
        if (nanos < 0 || nanos >= NANOS_PER_SECOND) {
            throw new MismatchException("has nanos that are not within a second");
        }
        return (int) nanos;
    }

    /** For a type whose fields, from 1 to at most 4, are all integers. */
    private static ValueReader ofNumbers(Type type, BiConsumer<long[], JsonOutput> write) {
        return ValueReader.scalar(type, (in, out) -> {
            long[] parts = new long[5];
            while (in.hasMore()) {
                int tag = FieldPlaces.tag(in);
                if (tag >>> 3 < parts.length && WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_VARINT) {
                    parts[tag >>> 3] = in.varint();
                } else {
                    FieldPlaces.skip(in, WireFormat.getTagWireType(tag));
                }
            }
            write.accept(parts, out);
        });
    }

    private static void decimal(WireInput in, JsonOutput out) {
        BigInteger unscaled = BigInteger.ZERO;
        int scale = 0;
        while (in.hasMore()) {
            int tag = FieldPlaces.tag(in);
            if (tag == (1 << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED)) {
                unscaled = AvroReaders.unscaled(in, in.take(in.varint()));
            } else if (tag == 3 << 3) {
                scale = (int) in.varint();
            } else {
                FieldPlaces.skip(in, WireFormat.getTagWireType(tag));
            }
        }
        out.raw(AvroReaders.decimal(unscaled, scale));
    }
}

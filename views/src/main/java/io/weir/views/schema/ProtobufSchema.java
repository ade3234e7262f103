package io.weir.views.schema;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import io.weir.lake.topic.SchemaText;
import io.weir.views.json.MismatchException;
import io.weir.views.yaml.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Protobuf file, with those that it imports. */
final class ProtobufSchema extends PayloadSchema {
    private final FileDescriptor file;
    private final Map<String, Descriptor> messages = new LinkedHashMap<>();
    private final Map<Descriptor, ValueReader> readers = new HashMap<>();
    private final Map<Descriptor, PayloadType> types = new ConcurrentHashMap<>();
    private final @Nullable Descriptor bare;

    ProtobufSchema(SchemaText source) {
        super(source);
        this.file = ProtoFiles.build(source);
        add(file.getMessageTypes(), new ProtobufReaders());
        String name = source.message();
        this.bare = name == null ? null : messages.getOrDefault(name, messages.get(file.getPackage() + "." + name));
        if (name != null && bare == null) {
            throw new IllegalArgumentException(
                    "it has no message " + name + Spelling.hint(name, List.copyOf(messages.keySet())));
        }
    }

    private void add(List<Descriptor> some, ProtobufReaders compiler) {
        for (Descriptor message : some) {
            if (!message.getOptions().getMapEntry()) {
                messages.put(message.getFullName(), message);
                readers.put(message, compiler.of(message));
                add(message.getNestedTypes(), compiler);
            }
        }
    }

    @Override
    public String canonical() {
        return ProtoPrinter.print(file);
    }

    /** A descriptor counts a map among the nested messages, and a text does not, so the same indexes may mean another message. */
    @Override
    public String identity() {
        return canonical()
                + messages.values().stream().map(Descriptor::getIndex).toList();
    }

    @Override
    public String text(boolean serialized) {
        return serialized
                ? ProtoFiles.serialize(file)
                : ProtoFiles.isSerialized(source().text()) ? canonical() : source().text();
    }

    @Override
    public PayloadType type() {
        return bare == null ? super.type() : typeOf(bare);
    }

    @Override
    PayloadType type(List<Integer> indexes) {
        Descriptor message = null;
        for (int index : indexes) {
            List<Descriptor> among = message == null ? file.getMessageTypes() : message.getNestedTypes();
            message = index >= 0 && index < among.size() ? among.get(index) : null;
            if (message == null || !readers.containsKey(message)) {
                throw new MismatchException("its schema has no message at the indexes " + indexes);
            }
        }
        return typeOf(requireNonNull(message));
    }

    private PayloadType typeOf(Descriptor message) {
        return types.computeIfAbsent(message, known -> new PayloadType(requireNonNull(readers.get(known)), false));
    }

    @Override
    public List<String> problemsReading(PayloadSchema writer) {
        List<String> problems = new ArrayList<>();
        ((ProtobufSchema) writer).messages.forEach((name, written) -> {
            Descriptor read = messages.get(name);
            if (read == null) {
                problems.add("MESSAGE_REMOVED: " + name);
            } else {
                compare(read, written, problems);
            }
        });
        return problems;
    }

    private static void compare(Descriptor read, Descriptor written, List<String> problems) {
        for (FieldDescriptor before : written.getFields()) {
            FieldDescriptor field = read.findFieldByNumber(before.getNumber());
            if (field == null && (before.isRequired() || before.getRealContainingOneof() != null)) {
                problems.add((before.isRequired() ? "REQUIRED_FIELD_REMOVED: " : "ONEOF_FIELD_REMOVED: ")
                        + before.getFullName());
            } else if (field != null && !encoding(field).equals(encoding(before))) {
                problems.add("FIELD_TYPE_CHANGED: " + field.getFullName() + " is " + ProtoPrinter.typeOf(field)
                        + ", and was " + ProtoPrinter.typeOf(before));
            }
        }
        for (FieldDescriptor field : read.getFields()) {
            FieldDescriptor before = written.findFieldByNumber(field.getNumber());
            if (field.isRequired() && (before == null || !before.isRequired())) {
                problems.add("REQUIRED_FIELD_ADDED: " + field.getFullName());
            }
        }
        for (OneofDescriptor oneof : read.getRealOneofs()) {
            // Fields that could be set together would now put each other out.
            long apart = oneof.getFields().stream()
                    .flatMap(field -> Stream.ofNullable(written.findFieldByNumber(field.getNumber())))
                    .map(before -> Objects.requireNonNullElse(before.getRealContainingOneof(), before))
                    .distinct()
                    .count();
            if (apart > 1) {
                problems.add("MULTIPLE_FIELDS_MOVED_TO_ONEOF: " + oneof.getFullName());
            }
        }
    }

    /** The same for types that Protobuf's guide lets stand for each other. */
    private static String encoding(FieldDescriptor field) {
        if (field.isMapField()) {
            return field.getMessageType().getFields().stream()
                    .map(ProtobufSchema::encoding)
                    .toList()
                    .toString();
        }
        return (field.isPackable() ? "packed " : "")
                + switch (field.getType()) {
                    case INT32, INT64, UINT32, UINT64, BOOL, ENUM -> "varint";
                    case SINT32, SINT64 -> "zigzag";
                    case SFIXED32 -> "fixed32";
                    case SFIXED64 -> "fixed64";
                    case STRING -> "bytes";
                    default -> ProtoPrinter.typeOf(field);
                };
    }
}

package io.weir.views.schema;

import com.google.common.base.Splitter;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumValueDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Field.Label;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import io.weir.lake.error.FailureText;
import io.weir.lake.topic.SchemaText;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes descriptors of a schema's files: Wire parses their text, and protobuf-java links and checks them. */
public final class ProtoFiles {
    private static final Pattern MAP = Pattern.compile("map<(.+), *(.+)>");
    private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]++={0,2}");

    private final Map<String, FileDescriptor> built = new HashMap<>();

    private ProtoFiles() {}

    /** Throws an unchecked exception with a message for the user. */
    static FileDescriptor build(SchemaText schema) {
        ProtoFiles files = new ProtoFiles();
        schema.imports().stream()
                .filter(file -> !isBuiltIn(file.name()))
                .forEach(file -> files.built.put(file.name(), files.link(file.name(), file.text())));
        return files.link("default", schema.text());
    }

    /** Whether a schema may import the file without bringing it. */
    public static boolean isBuiltIn(String name) {
        return WellKnownTypes.googleFile(name).isPresent() || WellKnownTypes.CONFLUENT_FILES.containsKey(name);
    }

    /** The files that a text imports. */
    public static List<String> imports(String name, String text) {
        try {
            return parse(name, text).getDependencyList();
        } catch (IllegalStateException | StackOverflowError e) {
            throw new IllegalArgumentException("not a valid PROTOBUF schema: " + FailureText.of(e), e);
        }
    }

    /** Whether it is a descriptor in base64, as the serializers for Python and JavaScript send. */
    static boolean isSerialized(String text) {
        return BASE64.matcher(text).matches();
    }

    private FileDescriptor link(String name, String text) {
        FileDescriptorProto file = parse(name, text);
        try {
            return FileDescriptor.buildFrom(
                    file, file.getDependencyList().stream().map(this::imported).toArray(FileDescriptor[]::new));
        } catch (DescriptorValidationException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private FileDescriptor imported(String name) {
        String confluent = WellKnownTypes.CONFLUENT_FILES.get(name);
        if (confluent != null && !built.containsKey(name)) {
            built.put(name, link(name, confluent));
        }
        return Optional.ofNullable(built.get(name))
                .or(() -> WellKnownTypes.googleFile(name))
                .orElseThrow(() ->
                        new IllegalArgumentException("it imports " + name + ", which is not among its references"));
    }

    private static FileDescriptorProto parse(String name, String text) {
        if (isSerialized(text)) {
            try {
                return FileDescriptorProto.parseFrom(Base64.getDecoder().decode(text)).toBuilder()
                        .setName(name)
                        .build();
            } catch (InvalidProtocolBufferException e) {
                throw new IllegalArgumentException(
                        "it is neither the text of a .proto file nor a descriptor in base64", e);
            }
        }
        ProtoFileElement element = ProtoParser.Companion.parse(Location.get(name), text);
        boolean proto3 = element.getSyntax() == Syntax.PROTO_3;
        FileDescriptorProto.Builder file =
                FileDescriptorProto.newBuilder().setName(name).setSyntax(proto3 ? "proto3" : "proto2");
        Optional.ofNullable(element.getPackageName()).ifPresent(file::setPackage);
        file.addAllDependency(element.getImports()).addAllDependency(element.getWeakImports());
        element.getPublicImports()
                .forEach(shared ->
                        file.addPublicDependency(file.getDependencyCount()).addDependency(shared));
        addTypes(element.getTypes(), proto3, file::addMessageType, file::addEnumType);
        return file.build();
    }

    private static void addTypes(
            List<TypeElement> types,
            boolean proto3,
            Consumer<DescriptorProto> messages,
            Consumer<EnumDescriptorProto> enums) {
        for (TypeElement type : types) {
            if (type instanceof MessageElement message) {
                messages.accept(message(message, proto3));
            } else if (type instanceof EnumElement symbols) {
                EnumDescriptorProto.Builder made =
                        EnumDescriptorProto.newBuilder().setName(symbols.getName());
                symbols.getConstants()
                        .forEach(symbol -> made.addValue(EnumValueDescriptorProto.newBuilder()
                                .setName(symbol.getName())
                                .setNumber(symbol.getTag())));
                if (made.getValueList().stream()
                                .map(EnumValueDescriptorProto::getNumber)
                                .distinct()
                                .count()
                        < made.getValueCount()) {
                    made.getOptionsBuilder().setAllowAlias(true);
                }
                enums.accept(made.build());
            }
        }
    }

    private static DescriptorProto message(MessageElement element, boolean proto3) {
        if (!element.getGroups().isEmpty()
                || element.getOneOfs().stream()
                        .anyMatch(oneof -> !oneof.getGroups().isEmpty())) {
            throw new IllegalArgumentException("message " + element.getName() + " has a group, which Weir cannot read");
        }
        DescriptorProto.Builder message = DescriptorProto.newBuilder().setName(element.getName());
        addTypes(element.getNestedTypes(), proto3, message::addNestedType, message::addEnumType);
        Map<FieldElement, Integer> oneofs = new HashMap<>();
        for (OneOfElement oneof : element.getOneOfs()) {
            oneof.getFields().forEach(field -> oneofs.put(field, message.getOneofDeclCount()));
            message.addOneofDeclBuilder().setName(oneof.getName());
        }
        Stream.concat(element.getFields().stream(), oneofs.keySet().stream())
                .sorted(Comparator.<FieldElement>comparingInt(
                                field -> field.getLocation().getLine())
                        .thenComparingInt(field -> field.getLocation().getColumn()))
                .forEach(field -> message.addField(field(field, oneofs.get(field), proto3, message)));
        return message.build();
    }

    private static FieldDescriptorProto.Builder field(
            FieldElement element, @Nullable Integer oneof, boolean proto3, DescriptorProto.Builder message) {
        Matcher map = MAP.matcher(element.getType());
        if (map.matches()) {
            String entry = Splitter.on('_')
                            .omitEmptyStrings()
                            .splitToStream(element.getName())
                            .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
                            .collect(Collectors.joining())
                    + "Entry";
            message.addNestedTypeBuilder()
                    .setName(entry)
                    .addField(typed("key", 1, map.group(1)))
                    .addField(typed("value", 2, map.group(2)))
                    .getOptionsBuilder()
                    .setMapEntry(true);
            return typed(element.getName(), element.getTag(), entry)
                    .setLabel(FieldDescriptorProto.Label.LABEL_REPEATED);
        }
        FieldDescriptorProto.Builder field = typed(element.getName(), element.getTag(), element.getType());
        Optional.ofNullable(element.getJsonName()).ifPresent(field::setJsonName);
        Optional.ofNullable(element.getDefaultValue()).ifPresent(field::setDefaultValue);
        if (oneof != null) {
            field.setOneofIndex(oneof);
        } else if (element.getLabel() == Label.REPEATED || element.getLabel() == Label.REQUIRED) {
            field.setLabel(FieldDescriptorProto.Label.valueOf("LABEL_" + element.getLabel()));
        } else if (element.getLabel() == Label.OPTIONAL && proto3) {
            field.setProto3Optional(true).setOneofIndex(message.getOneofDeclCount());
            message.addOneofDeclBuilder().setName("_" + element.getName());
        }
        return field;
    }

    private static FieldDescriptorProto.Builder typed(String name, int number, String type) {
        FieldDescriptorProto.Builder field = FieldDescriptorProto.newBuilder()
                .setName(name)
                .setNumber(number)
                .setLabel(FieldDescriptorProto.Label.LABEL_OPTIONAL);
        return type.matches("double|float|bool|string|bytes|([us]?int|s?fixed)(32|64)")
                ? field.setType(FieldDescriptorProto.Type.valueOf("TYPE_" + type.toUpperCase(Locale.ROOT)))
                : field.setTypeName(type);
    }

    /** In base64, with every type named in full, as other libraries want it. */
    static String serialize(FileDescriptor file) {
        FileDescriptorProto.Builder linked = file.toProto().toBuilder();
        file.getMessageTypes().forEach(type -> qualify(type, linked.getMessageTypeBuilder(type.getIndex())));
        return Base64.getEncoder().encodeToString(linked.build().toByteArray());
    }

    private static void qualify(Descriptor type, DescriptorProto.Builder message) {
        type.getNestedTypes().forEach(nested -> qualify(nested, message.getNestedTypeBuilder(nested.getIndex())));
        for (FieldDescriptor field : type.getFields()) {
            if (field.toProto().hasTypeName()) {
                message.getFieldBuilder(field.getIndex())
                        .setType(field.getType().toProto())
                        .setTypeName(ProtoPrinter.typeOf(field));
            }
        }
    }
}

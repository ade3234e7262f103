package io.weir.views.schema;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import com.google.protobuf.TextFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Writes a file's types as text, with no comments or options. Two files that mean the same give the same text. */
final class ProtoPrinter {
    private final StringBuilder text = new StringBuilder();
    private final boolean proto3;

    private ProtoPrinter(boolean proto3) {
        this.proto3 = proto3;
    }

    static String print(FileDescriptor file) {
        ProtoPrinter printer =
                new ProtoPrinter(!Set.of("", "proto2").contains(file.toProto().getSyntax()));
        printer.line("", "syntax = \"" + (printer.proto3 ? "proto3" : "proto2") + "\";");
        if (!file.getPackage().isEmpty()) {
            printer.line("", "package " + file.getPackage() + ";");
        }
        file.getDependencies().stream()
                .map(imported -> "import " + (file.getPublicDependencies().contains(imported) ? "public \"" : "\"")
                        + TextFormat.escapeDoubleQuotesAndBackslashes(imported.getName()) + "\";")
                .sorted()
                .forEach(line -> printer.line("", line));
        printer.types(file.getMessageTypes(), file.getEnumTypes(), "");
        return printer.text.toString();
    }

    static String typeOf(FieldDescriptor field) {
        return switch (field.getJavaType()) {
            case MESSAGE -> "." + field.getMessageType().getFullName();
            case ENUM -> "." + field.getEnumType().getFullName();
            default -> field.getType().name().toLowerCase(Locale.ROOT);
        };
    }

    private void types(List<Descriptor> messages, List<EnumDescriptor> enums, String indent) {
        messages.stream().filter(type -> !type.getOptions().getMapEntry()).forEach(type -> message(type, indent));
        for (EnumDescriptor type : enums) {
            line(indent, "enum " + type.getName() + " {");
            if (type.getOptions().getAllowAlias()) {
                line(indent, "  option allow_alias = true;");
            }
            type.getValues().forEach(value -> line(indent, "  " + value.getName() + " = " + value.getNumber() + ";"));
            line(indent, "}");
        }
    }

    private void message(Descriptor type, String indent) {
        line(indent, "message " + type.getName() + " {");
        for (FieldDescriptor field : type.getFields()) {
            OneofDescriptor oneof = field.getRealContainingOneof();
            if (oneof == null) {
                line(indent, "  " + label(field) + declaration(field));
            } else if (oneof.getField(0).equals(field)) {
                line(indent, "  oneof " + oneof.getName() + " {");
                oneof.getFields().forEach(member -> line(indent, "    " + declaration(member)));
                line(indent, "  }");
            }
        }
        types(type.getNestedTypes(), type.getEnumTypes(), indent + "  ");
        line(indent, "}");
    }

    private String label(FieldDescriptor field) {
        if (field.isRepeated() || field.isRequired()) {
            return field.isMapField() ? "" : field.isRepeated() ? "repeated " : "required ";
        }
        return field.hasPresence() && !(proto3 && field.getJavaType() == FieldDescriptor.JavaType.MESSAGE)
                ? "optional "
                : "";
    }

    private static String declaration(FieldDescriptor field) {
        String type = field.isMapField()
                ? field.getMessageType().getFields().stream()
                        .map(ProtoPrinter::typeOf)
                        .collect(Collectors.joining(", ", "map<", ">"))
                : typeOf(field);
        String given = field.toProto().getDefaultValue();
        String fallback = switch (field.getJavaType()) {
            case STRING -> '"' + TextFormat.escapeBytes(ByteString.copyFromUtf8(given)) + '"';
            case BYTE_STRING -> '"' + given + '"';
            default -> given;
        };
        return type + " " + field.getName() + " = " + field.getNumber()
                + (field.hasDefaultValue() ? " [default = " + fallback + "];" : ";");
    }

    private void line(String indent, String line) {
        text.append(indent).append(line).append('\n');
    }
}

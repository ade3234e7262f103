package io.weir.server.seaweed;

import io.weir.api.seaweed.Schema;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.Tables;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** SeaweedMQ's record types as Weir's schemas. */
final class RecordTypes {
    /** SeaweedMQ gives precision and scale with each value, and none with the type. */
    private static final Type.Decimal ANY_DECIMAL = new Type.Decimal(38, 18);

    private RecordTypes() {}

    /** The fields of a topic's schema as one row, which is empty if it has none. */
    static Type.Row schemaOf(TopicDefinition definition) {
        return new Type.Row(Tables.of(definition).schema().orElse(List.of()));
    }

    /**
     * @param stored the type that the topic already has in this place, whose decimals keep their precision and scale
     * @throws IllegalArgumentException with a message for the user
     */
    static List<Field> fields(Schema.RecordType record, @Nullable Type stored) {
        List<Field> fields = new ArrayList<>();
        for (Schema.Field field : record.getFieldsList()) {
            Schema.Type type = field.getType();
            if (field.getIsRepeated() && !type.hasListType()) {
                type = Schema.Type.newBuilder()
                        .setListType(Schema.ListType.newBuilder().setElementType(type))
                        .build();
            }
            fields.add(new Field(
                    0,
                    field.getName(),
                    type(field.getName(), type, member(stored, field.getName())),
                    field.getIsRequired()));
        }
        return fields;
    }

    private static Type type(String name, Schema.Type type, @Nullable Type stored) {
        return switch (type.getKindCase()) {
            case RECORD_TYPE -> new Type.Row(fields(type.getRecordType(), stored));
            case LIST_TYPE ->
                new Type.ListOf(new Field(
                        0, "element", type(name, type.getListType().getElementType(), element(stored)), false));
            case KIND_NOT_SET -> throw new IllegalArgumentException("field " + name + " has no type");
            case SCALAR_TYPE ->
                switch (type.getScalarType()) {
                    case BOOL -> Type.Scalar.BOOLEAN;
                    case INT32 -> Type.Scalar.INT;
                    case INT64 -> Type.Scalar.LONG;
                    case FLOAT -> Type.Scalar.FLOAT;
                    case DOUBLE -> Type.Scalar.DOUBLE;
                    case BYTES -> Type.Scalar.BYTES;
                    case STRING -> Type.Scalar.STRING;
                    case TIMESTAMP -> Type.Scalar.TIMESTAMP;
                    case DATE -> Type.Scalar.DATE;
                    case TIME -> Type.Scalar.TIME;
                    case DECIMAL -> stored instanceof Type.Decimal ? stored : ANY_DECIMAL;
                    case UNRECOGNIZED ->
                        throw new IllegalArgumentException(
                                "field " + name + " has the unknown scalar type " + type.getScalarTypeValue());
                };
        };
    }

    /** The type of a member of a row or a map, if it is known. */
    static @Nullable Type member(@Nullable Type parent, String name) {
        if (parent instanceof Type.Row row) {
            for (Field field : row.fields()) {
                if (field.name().equals(name)) {
                    return field.type();
                }
            }
        }
        return parent instanceof Type.MapOf map ? map.value().type() : null;
    }

    static @Nullable Type element(@Nullable Type parent) {
        return parent instanceof Type.ListOf list ? list.element().type() : null;
    }
}

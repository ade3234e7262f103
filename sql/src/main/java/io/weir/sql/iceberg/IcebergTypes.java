package io.weir.sql.iceberg;

import io.weir.views.type.Field;
import io.weir.views.type.Type;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;

/** Columns in Iceberg's terms, with the field ids that the files have. */
final class IcebergTypes {
    private IcebergTypes() {}

    static Schema schema(List<Field> columns) {
        return new Schema(fields(columns));
    }

    private static List<Types.NestedField> fields(List<Field> fields) {
        return fields.stream()
                .map(field -> field.required()
                        ? Types.NestedField.required(field.id(), field.name(), type(field.type()))
                        : Types.NestedField.optional(field.id(), field.name(), type(field.type())))
                .toList();
    }

    private static org.apache.iceberg.types.Type type(Type type) {
        if (type instanceof Type.Row row) {
            return Types.StructType.of(fields(row.fields()));
        }
        if (type instanceof Type.ListOf list) {
            Field element = list.element();
            return element.required()
                    ? Types.ListType.ofRequired(element.id(), type(element.type()))
                    : Types.ListType.ofOptional(element.id(), type(element.type()));
        }
        if (type instanceof Type.MapOf map) {
            Field value = map.value();
            return value.required()
                    ? Types.MapType.ofRequired(map.key().id(), value.id(), Types.StringType.get(), type(value.type()))
                    : Types.MapType.ofOptional(map.key().id(), value.id(), Types.StringType.get(), type(value.type()));
        }
        if (type instanceof Type.Decimal decimal) {
            return Types.DecimalType.of(decimal.precision(), decimal.scale());
        }
        return switch ((Type.Scalar) type) {
            case BOOLEAN -> Types.BooleanType.get();
            case INT -> Types.IntegerType.get();
            case LONG -> Types.LongType.get();
            case FLOAT -> Types.FloatType.get();
            case DOUBLE -> Types.DoubleType.get();
            case STRING, JSON -> Types.StringType.get();
            case BYTES -> Types.BinaryType.get();
            case DATE -> Types.DateType.get();
            case TIME -> Types.TimeType.get();
            case TIMESTAMP -> Types.TimestampType.withZone();
        };
    }
}

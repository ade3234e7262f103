package io.weir.sql.read;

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
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Types and values in Flink's terms. */
public final class FlinkTypes {
    private FlinkTypes() {}

    public static DataType row(List<Field> fields) {
        return DataTypes.ROW(fields.stream()
                .map(field -> DataTypes.FIELD(field.name(), type(field, true)))
                .toList());
    }

    public static RowType rowType(List<Field> fields) {
        return (RowType) row(fields).getLogicalType();
    }

    /** The vector has the given fields, and may have gained some since the query was planned. */
    static RowData row(List<Field> fields, List<Field> given, RowVector rows, int row) {
        GenericRowData values = new GenericRowData(fields.size());
        for (int index = 0; index < fields.size(); index++) {
            Field field = fields.get(index);
            int at = index < given.size() && given.get(index).id() == field.id() ? index : 0;
            while (given.get(at).id() != field.id()) {
                at++;
            }
            values.setField(index, value(field.type(), given.get(at).type(), rows.field(at), row));
        }
        return values;
    }

    /** The planner takes a NOT NULL field at its word even in a NULL row, so only whole columns are marked. */
    private static DataType type(Field field, boolean isColumn) {
        DataType type = type(field.type());
        return isColumn && field.required() ? type.notNull() : type;
    }

    private static DataType type(Type type) {
        if (type instanceof Type.Row row) {
            return DataTypes.ROW(row.fields().stream()
                    .map(field -> DataTypes.FIELD(field.name(), type(field, false)))
                    .toList());
        }
        if (type instanceof Type.ListOf list) {
            return DataTypes.ARRAY(type(list.element(), false));
        }
        if (type instanceof Type.MapOf map) {
            return DataTypes.MAP(DataTypes.STRING(), type(map.value(), false));
        }
        if (type instanceof Type.Decimal decimal) {
            return DataTypes.DECIMAL(decimal.precision(), decimal.scale());
        }
        return switch ((Type.Scalar) type) {
            case BOOLEAN -> DataTypes.BOOLEAN();
            case INT -> DataTypes.INT();
            case LONG -> DataTypes.BIGINT();
            case FLOAT -> DataTypes.FLOAT();
            case DOUBLE -> DataTypes.DOUBLE();
            case STRING, JSON -> DataTypes.STRING();
            case BYTES -> DataTypes.BYTES();
            case DATE -> DataTypes.DATE();
            case TIME -> DataTypes.TIME(3);
            case TIMESTAMP -> DataTypes.TIMESTAMP_LTZ(6);
        };
    }

    private static @Nullable Object value(Type type, Type given, Vector vector, int row) {
        if (vector.isNull(row)) {
            return null;
        }
        if (vector instanceof LongVector longs) {
            return number(type, longs.get(row));
        }
        if (vector instanceof DoubleVector doubles) {
            return type == Type.Scalar.FLOAT ? (Object) (float) doubles.get(row) : (Object) doubles.get(row);
        }
        if (vector instanceof BytesVector bytes) {
            byte[] copy = Arrays.copyOfRange(bytes.bytes(), bytes.start(row), bytes.start(row) + bytes.length(row));
            if (type instanceof Type.Decimal decimal) {
                return DecimalData.fromBigDecimal(
                        new BigDecimal(new BigInteger(copy), decimal.scale()), decimal.precision(), decimal.scale());
            }
            return type == Type.Scalar.BYTES ? copy : StringData.fromBytes(copy);
        }
        if (type instanceof Type.Row fields) {
            return row(fields.fields(), ((Type.Row) given).fields(), (RowVector) vector, row);
        }
        ListVector list = (ListVector) vector;
        if (type instanceof Type.MapOf map) {
            RowVector entries = (RowVector) list.elements();
            Map<@Nullable Object, @Nullable Object> values = new LinkedHashMap<>();
            for (int entry = list.start(row); entry < list.end(row); entry++) {
                values.put(
                        value(map.key().type(), map.key().type(), entries.field(0), entry),
                        value(map.value().type(), ((Type.MapOf) given).value().type(), entries.field(1), entry));
            }
            return new GenericMapData(values);
        }
        @Nullable Object[] elements = new Object[list.end(row) - list.start(row)];
        for (int index = 0; index < elements.length; index++) {
            elements[index] = value(
                    ((Type.ListOf) type).element().type(),
                    ((Type.ListOf) given).element().type(),
                    list.elements(),
                    list.start(row) + index);
        }
        return new GenericArrayData(elements);
    }

    private static Object number(Type type, long value) {
        if (type instanceof Type.Decimal decimal) {
            return DecimalData.fromUnscaledLong(value, decimal.precision(), decimal.scale());
        }
        return switch ((Type.Scalar) type) {
            case BOOLEAN -> value != 0;
            case INT, DATE -> (int) value;
            // Flink's times of day end at milliseconds.
            case TIME -> (int) (value / 1000);
            case TIMESTAMP ->
                TimestampData.fromEpochMillis(Math.floorDiv(value, 1000), Math.floorMod(value, 1000) * 1000);
            default -> value;
        };
    }
}

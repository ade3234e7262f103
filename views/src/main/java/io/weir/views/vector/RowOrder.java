package io.weir.views.vector;

import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Orders rows by some columns, ascending with NULL last, and then by partition, offset and index, so that no two are equal. */
public final class RowOrder {
    private final int[] fields;
    private final boolean[] decimal;

    /** Throws {@link IllegalArgumentException} with a message for the user, if a name is no column that has an order. */
    public RowOrder(List<Field> columns, List<String> sortBy) {
        fields = keys(columns, sortBy).stream().mapToInt(columns::indexOf).toArray();
        decimal = new boolean[fields.length];
        for (int key = 0; key < fields.length; key++) {
            decimal[key] = columns.get(fields[key]).type() instanceof Type.Decimal;
        }
    }

    /** The columns that it compares, in turn. */
    public static List<Field> keys(List<Field> columns, List<String> sortBy) {
        List<Field> keys = new ArrayList<>();
        for (String name : sortBy) {
            Field column = columns.stream()
                    .filter(candidate -> candidate.name().equals(name))
                    .findAny()
                    .orElseThrow(() -> new IllegalArgumentException("the table has no column " + name
                            + (name.contains(" ") ? "; the order is always ascending" : "")));
            if (!column.parts().isEmpty() || column.type() == Type.Scalar.JSON) {
                throw new IllegalArgumentException("column " + name + " has a type with no order");
            }
            keys.add(column);
        }
        Stream.of(Table.PARTITION, Table.OFFSET, Table.INDEX)
                .filter(columns::contains)
                .forEach(keys::add);
        return keys;
    }

    public int compare(RowVector rows, int row, RowVector others, int other) {
        for (int key = 0; key < fields.length; key++) {
            int order = compare(rows.field(fields[key]), row, others.field(fields[key]), other, decimal[key]);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }

    private static int compare(Vector values, int row, Vector others, int other, boolean signed) {
        if (values.isNull(row) || others.isNull(other)) {
            return Boolean.compare(values.isNull(row), others.isNull(other));
        }
        if (values instanceof LongVector longs) {
            return Long.compare(longs.get(row), ((LongVector) others).get(other));
        }
        if (values instanceof DoubleVector doubles) {
            return Double.compare(doubles.get(row), ((DoubleVector) others).get(other));
        }
        BytesVector left = (BytesVector) values;
        BytesVector right = (BytesVector) others;
        int start = left.start(row);
        int otherStart = right.start(other);
        int bySign = signed ? Byte.compare(left.bytes()[start], right.bytes()[otherStart]) : 0;
        return bySign != 0
                ? bySign
                : Arrays.compareUnsigned(
                        left.bytes(),
                        start,
                        start + left.length(row),
                        right.bytes(),
                        otherStart,
                        otherStart + right.length(other));
    }
}

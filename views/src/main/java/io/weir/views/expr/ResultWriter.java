package io.weir.views.expr;

import static java.util.Objects.requireNonNull;

import io.weir.views.convert.Conversion;
import io.weir.views.convert.ScalarConverter;
import io.weir.views.convert.TimeReader;
import io.weir.views.json.JsonKind;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import io.weir.views.vector.VectorValues;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Adds an expression's values to a column. Numbers get there by the rules that those of a message do. */
final class ResultWriter {
    private static final int SECONDS_PER_DAY = 86_400;

    private final Field field;
    private final Conversion conversion;
    private final List<ResultWriter> parts;
    private final ScalarConverter converter;
    private final Slice digits = new Slice();

    ResultWriter(Field field, Conversion conversion) {
        this.field = field;
        this.conversion = conversion;
        this.parts = field.parts().stream()
                .map(part -> new ResultWriter(part, conversion))
                .toList();
        this.converter = new ScalarConverter(field, conversion);
    }

    static boolean fits(ExprType from, ExprType to) {
        if (from.equals(ExprType.NULL) || (from.isNumber() && to.isNumber())) {
            return true;
        }
        return from.sort() == to.sort()
                && fits(from.itemType(), to.itemType())
                && from.fields().keySet().containsAll(to.fields().keySet())
                && to.fields().entrySet().stream()
                        .allMatch(part -> fits(requireNonNull(from.fields().get(part.getKey())), part.getValue()));
    }

    void append(@Nullable Object value, Vector out) {
        Type type = field.type();
        if (value == null) {
            converter.appendNull(false, out);
        } else if (value instanceof List<?> items) {
            ListVector list = (ListVector) out;
            for (Object item : items) {
                parts.get(0).append(item, list.elements());
                conversion.checkSize(list.heapBytes());
            }
            list.endRow();
        } else if (value instanceof Map<?, ?> entries) {
            appendEntries(entries, out);
        } else if (value instanceof Number
                && type
                        != (value instanceof Double
                                ? Type.Scalar.DOUBLE
                                : value instanceof Long ? Type.Scalar.LONG : null)) {
            converter.append(JsonKind.NUMBER, digits.set(value.toString()), out);
        } else if ((value instanceof Instant time
                        && !TimeReader.isInRange(Math.floorDiv(time.getEpochSecond(), SECONDS_PER_DAY)))
                || (value instanceof LocalDate date && !TimeReader.isInRange(date.toEpochDay()))) {
            throw new MismatchException(value + " is outside the years 1 to 9999");
        } else {
            VectorValues.append(type, value, out);
        }
    }

    private void appendEntries(Map<?, ?> entries, Vector out) {
        if (out instanceof RowVector row) {
            for (int index = 0; index < parts.size(); index++) {
                parts.get(index).append(entries.get(parts.get(index).field.name()), row.field(index));
            }
            row.endRow();
            return;
        }
        ListVector map = (ListVector) out;
        RowVector pairs = (RowVector) map.elements();
        entries.forEach((key, value) -> {
            parts.get(0).append(key, pairs.field(0));
            parts.get(1).append(value, pairs.field(1));
            pairs.endRow();
            conversion.checkSize(map.heapBytes());
        });
        map.endRow();
    }
}

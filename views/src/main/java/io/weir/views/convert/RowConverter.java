package io.weir.views.convert;

import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import java.util.List;

/** Converts objects to rows. Members that the row does not name are passed over. */
final class RowConverter extends Converter {
    private final List<Field> fields;
    private final int[] ids;
    private final Converter[] converters;

    RowConverter(Field field, Type.Row row, Conversion conversion, JsonProjection projection) {
        super(field);
        fields = row.fields();
        ids = fields.stream().mapToInt(part -> projection.id(part.name())).toArray();
        converters = fields.stream()
                .map(part -> of(part, conversion, projection.member(part.name())))
                .toArray(Converter[]::new);
    }

    @Override
    void appendValue(JsonIndex jsonIndex, int token, JsonKind kind, Vector out) {
        if (kind != JsonKind.OBJECT) {
            throw unexpected(kind, jsonIndex.text(token));
        }
        RowVector row = (RowVector) out;
        for (int index = 0; index < ids.length; index++) {
            try {
                converters[index].append(jsonIndex, jsonIndex.member(token, ids[index]), row.field(index));
            } catch (MismatchException e) {
                throw e.within("." + fields.get(index).name());
            }
        }
        row.endRow();
    }
}

package io.weir.views.convert;

import io.weir.views.json.Kind;
import io.weir.views.json.Mismatch;
import io.weir.views.json.Tape;
import io.weir.views.json.Wanted;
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

    RowConverter(Field field, Type.Row row, Conversion conversion, Wanted wanted) {
        super(field);
        fields = row.fields();
        ids = fields.stream().mapToInt(part -> wanted.id(part.name())).toArray();
        converters = fields.stream()
                .map(part -> of(part, conversion, wanted.member(part.name())))
                .toArray(Converter[]::new);
    }

    @Override
    void appendValue(Tape tape, int token, Kind kind, Vector out) {
        if (kind != Kind.OBJECT) {
            throw unexpected(kind, tape.text(token));
        }
        RowVector row = (RowVector) out;
        for (int index = 0; index < ids.length; index++) {
            try {
                converters[index].append(tape, tape.member(token, ids[index]), row.field(index));
            } catch (Mismatch e) {
                throw e.within("." + fields.get(index).name());
            }
        }
        row.endRow();
    }
}

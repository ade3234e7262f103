package io.weir.views.convert;

import io.weir.views.json.Kind;
import io.weir.views.json.Mismatch;
import io.weir.views.json.Slice;
import io.weir.views.json.Tape;
import io.weir.views.json.Tokens;
import io.weir.views.json.Wanted;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;

/** Converts arrays to lists, and objects to maps. */
public final class ListConverter extends Converter {
    private static final int ITEMS_PER_SIZE_CHECK = 256;

    private final boolean isMap;
    private final Converter item;
    private final Conversion conversion;
    private final Tokens children = new Tokens();

    /** Takes what is wanted of each item. */
    public ListConverter(Field field, Conversion conversion, Wanted items) {
        super(field);
        this.isMap = field.type() instanceof Type.MapOf;
        this.item = of(
                field.type() instanceof Type.MapOf map ? map.value() : ((Type.ListOf) field.type()).element(),
                conversion,
                items);
        this.conversion = conversion;
    }

    @Override
    void appendValue(Tape tape, int token, Kind kind, Vector out) {
        if (kind != (isMap ? Kind.OBJECT : Kind.ARRAY)) {
            throw unexpected(kind, tape.text(token));
        }
        tape.children(token, children);
        appendItems(tape, children, out);
    }

    /** Adds one list or map of these items. */
    public void appendItems(Tape tape, Tokens tokens, Vector out) {
        ListVector list = (ListVector) out;
        Vector items = list.elements();
        for (int index = 0; index < tokens.size(); index++) {
            int token = tokens.get(index);
            try {
                if (isMap) {
                    appendEntry(tape, token, (RowVector) items);
                } else {
                    item.append(tape, token, items);
                }
            } catch (Mismatch e) {
                throw e.within(isMap ? "." + tape.name(token).excerpt() : "[" + index + "]");
            }
            // Three bytes of payload can stand for a whole row of NULLs.
            if (items.size() % ITEMS_PER_SIZE_CHECK == 0) {
                conversion.checkSize(items.heapBytes());
            }
        }
        list.endRow();
    }

    private void appendEntry(Tape tape, int member, RowVector entries) {
        Slice name = tape.name(member);
        ((BytesVector) entries.field(0)).add(name.bytes(), name.start(), name.length());
        item.append(tape, member, entries.field(1));
        entries.endRow();
    }
}

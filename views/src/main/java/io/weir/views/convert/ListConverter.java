package io.weir.views.convert;

import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.json.Tokens;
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
    public ListConverter(Field field, Conversion conversion, JsonProjection items) {
        super(field);
        this.isMap = field.type() instanceof Type.MapOf;
        this.item = of(
                field.type() instanceof Type.MapOf map ? map.value() : ((Type.ListOf) field.type()).element(),
                conversion,
                items);
        this.conversion = conversion;
    }

    @Override
    void appendValue(JsonIndex jsonIndex, int token, JsonKind kind, Vector out) {
        if (kind != (isMap ? JsonKind.OBJECT : JsonKind.ARRAY)) {
            throw unexpected(kind, jsonIndex.text(token));
        }
        jsonIndex.children(token, children);
        appendItems(jsonIndex, children, out);
    }

    /** Adds one list or map of these items. */
    public void appendItems(JsonIndex jsonIndex, Tokens tokens, Vector out) {
        ListVector list = (ListVector) out;
        Vector items = list.elements();
        for (int index = 0; index < tokens.size(); index++) {
            int token = tokens.get(index);
            try {
                if (isMap) {
                    appendEntry(jsonIndex, token, (RowVector) items);
                } else {
                    item.append(jsonIndex, token, items);
                }
            } catch (MismatchException e) {
                throw e.within(isMap ? "." + jsonIndex.name(token).excerpt() : "[" + index + "]");
            }
            // Three bytes of payload can stand for a whole row of NULLs.
            if (items.size() % ITEMS_PER_SIZE_CHECK == 0) {
                conversion.checkSize(items.heapBytes());
            }
        }
        list.endRow();
    }

    private void appendEntry(JsonIndex jsonIndex, int member, RowVector entries) {
        Slice name = jsonIndex.name(member);
        ((BytesVector) entries.field(0)).add(name.bytes(), name.start(), name.length());
        item.append(jsonIndex, member, entries.field(1));
        entries.endRow();
    }
}

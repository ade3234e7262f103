package io.weir.views.extract;

import io.weir.views.convert.Converter;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.spec.ViewSpec;
import io.weir.views.vector.Vector;

/** Tries a payload against a schema by converting it, so that what passes is sure to reach the view {@code records}. */
public final class SchemaCheck {
    private static final int LARGE_PAYLOAD_BYTES = 1 << 16;

    private final Column[] columns;

    public SchemaCheck(ViewSpec schema, JsonProjection payload) {
        columns = schema.columns().stream()
                .map(column -> new Column(
                        column.field(),
                        new ColumnSourceFactory(column, schema, () -> System.currentTimeMillis() * 1000)
                                .source(new PathRoots(payload)),
                        false))
                .toArray(Column[]::new);
    }

    /** Throws {@link MismatchException} for the first field that does not convert. */
    public void check(JsonIndex jsonIndex) {
        if (jsonIndex.kind(JsonIndex.ROOT) != JsonKind.OBJECT) {
            throw new MismatchException("the topic has a schema, so expected an object, found "
                    + Converter.describe(jsonIndex.kind(JsonIndex.ROOT), jsonIndex.text(JsonIndex.ROOT)));
        }
        MessageCursor cursor = new MessageCursor(jsonIndex, 0, null);
        boolean large = jsonIndex.json(JsonIndex.ROOT).length() > LARGE_PAYLOAD_BYTES;
        for (Column column : columns) {
            try {
                column.fill(cursor, 0);
            } finally {
                column.vector().truncate(0);
                if (large) {
                    column.writeTo(Vector.of(column.field().type()));
                }
            }
        }
    }
}

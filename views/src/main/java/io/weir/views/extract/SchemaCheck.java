package io.weir.views.extract;

import io.weir.views.convert.Converter;
import io.weir.views.json.Kind;
import io.weir.views.json.Mismatch;
import io.weir.views.json.Tape;
import io.weir.views.json.Wanted;
import io.weir.views.spec.ViewSpec;
import io.weir.views.vector.Vector;

/** Tries a payload against a schema by converting it, so that what passes is sure to reach the view {@code records}. */
public final class SchemaCheck {
    private static final int LARGE_PAYLOAD_BYTES = 1 << 16;

    private final Column[] columns;

    public SchemaCheck(ViewSpec schema, Wanted payload) {
        columns = schema.columns().stream()
                .map(column ->
                        new Column(column.field(), new Sources(column, schema.policy()).source(payload, null), false))
                .toArray(Column[]::new);
    }

    /** Throws {@link Mismatch} for the first field that does not convert. */
    public void check(Tape tape) {
        if (tape.kind(Tape.ROOT) != Kind.OBJECT) {
            throw new Mismatch("the topic has a schema, so expected an object, found "
                    + Converter.describe(tape.kind(Tape.ROOT), tape.text(Tape.ROOT)));
        }
        Cursor cursor = new Cursor(tape);
        boolean large = tape.json(Tape.ROOT).length() > LARGE_PAYLOAD_BYTES;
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

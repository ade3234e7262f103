package io.weir.views.extract;

import io.weir.views.json.MismatchException;
import io.weir.views.type.Field;
import io.weir.views.vector.Vector;

/** One column of the rows being made. Its value for a row is worked out when it is first needed. */
final class Column {
    private final Field field;
    private final ColumnSource source;
    private final boolean setNull;
    private Vector vector;
    private long nulled;
    private long nulledBeforeMessage;

    Column(Field field, ColumnSource source, boolean setNull) {
        this.field = field;
        this.source = source;
        this.setNull = setNull;
        this.vector = Vector.of(field.type());
    }

    Field field() {
        return field;
    }

    Vector vector() {
        return vector;
    }

    void writeTo(Vector newVector) {
        vector = newVector;
    }

    /** Sees to it that the vector has this row, which is its last or its next. */
    void fill(MessageCursor cursor, int row) {
        if (vector.size() > row) {
            return;
        }
        try {
            source.append(cursor, vector);
        } catch (MismatchException e) {
            vector.truncate(row);
            MismatchException blamed = e.inColumn(field.name());
            // A fault in a column that this one is computed from is not this one's to forgive.
            if (!setNull || !blamed.column().equals(field.name())) {
                throw blamed;
            }
            vector.addNull();
            nulled++;
        }
    }

    boolean setsNull() {
        return setNull;
    }

    void resetCounts() {
        nulled = 0;
        nulledBeforeMessage = 0;
    }

    long nulled() {
        return nulled;
    }

    /** What a rejected message had turned into NULL does not count. */
    void endMessage(boolean rejected) {
        if (rejected) {
            nulled = nulledBeforeMessage;
        } else {
            nulledBeforeMessage = nulled;
        }
    }
}

package io.weir.views.schema;

import java.util.List;

/** What one kind of payload holds. Safe for many threads. */
public final class PayloadType {
    /** The column of a payload that is no record. */
    static final String VALUE = "value";

    final ValueReader reader;
    final boolean isRecord;
    /** Whether its value says where it ends, as Avro's do, so that bytes after it are an error. */
    final boolean endsItself;

    private final Shape row;

    PayloadType(ValueReader reader, boolean endsItself) {
        this.endsItself = endsItself;
        Shape shape = reader.shape(new ValueReader.Expansion());
        this.reader = reader;
        this.isRecord = shape.kind() == Shape.Kind.ROW;
        this.row = isRecord ? shape : Shape.of(Shape.Kind.ROW, List.of(shape.named(VALUE, List.of(VALUE))));
    }

    /** As a row of a table. */
    Shape row() {
        return row;
    }
}

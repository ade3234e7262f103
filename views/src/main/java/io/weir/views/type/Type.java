package io.weir.views.type;

import java.io.Serializable;
import java.util.List;

/** The type of a column, or of a part of one. */
public sealed interface Type extends Serializable {
    /** The types that have no parameters. */
    enum Scalar implements Type {
        BOOLEAN,
        INT,
        LONG,
        FLOAT,
        DOUBLE,
        STRING,
        BYTES,
        DATE,
        TIME,
        TIMESTAMP,
        JSON
    }

    /** An exact number of up to 38 digits. */
    record Decimal(int precision, int scale) implements Type {
        /** Whether the unscaled value always fits a long. */
        public boolean fitsLong() {
            return precision <= 18;
        }
    }

    /** The element is named {@code element}. */
    record ListOf(Field element) implements Type {}

    /** The key is a required string named {@code key}, and the value is named {@code value}. */
    record MapOf(Field key, Field value) implements Type {}

    /** Named fields, in order. */
    record Row(List<Field> fields) implements Type {}
}

package io.weir.views.convert;

import io.weir.views.json.Kind;
import io.weir.views.json.Mismatch;
import io.weir.views.json.Slice;
import io.weir.views.json.Tape;
import io.weir.views.json.Wanted;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.vector.Vector;

/** Turns the values of a tape into those of one field. One thread uses it. */
public abstract sealed class Converter permits ScalarConverter, ListConverter, RowConverter {
    private final Field field;

    Converter(Field field) {
        this.field = field;
    }

    /**
     * Also asks for the parts that the field's type reads.
     *
     * @throws IllegalArgumentException with a message for the user, if a format does not suit the type
     */
    public static Converter of(Field field, Conversion conversion, Wanted wanted) {
        if (field.type() instanceof Type.ListOf || field.type() instanceof Type.MapOf) {
            return new ListConverter(field, conversion, wanted.children());
        }
        if (field.type() instanceof Type.Row row) {
            return new RowConverter(field, row, conversion, wanted);
        }
        return new ScalarConverter(field, conversion);
    }

    /** Adds one value, or throws {@link Mismatch} and may leave a part of one, for {@link Vector#truncate} to drop. */
    public void append(Tape tape, int token, Vector out) {
        Kind kind = tape.kind(token);
        if (kind != Kind.NULL) {
            appendValue(tape, token, kind, out);
        } else {
            appendNull(token == Tape.MISSING, out);
        }
    }

    public final void appendNull(boolean missing, Vector out) {
        if (field.required()) {
            throw new Mismatch((missing ? "is missing" : "is null") + ", but its type is " + TypeText.of(field));
        }
        out.addNull();
    }

    abstract void appendValue(Tape tape, int token, Kind kind, Vector out);

    final Mismatch unexpected(Kind kind, Slice text) {
        return new Mismatch(
                "expected " + Mismatch.excerpt(TypeText.of(field.type())) + ", found " + describe(kind, text));
    }

    /** A value as a reason names it. */
    public static String describe(Kind kind, Slice text) {
        return switch (kind) {
            case ARRAY -> "an array";
            case OBJECT -> "an object";
            case STRING -> '"' + text.excerpt() + '"';
            case NULL, BOOLEAN, NUMBER -> text.excerpt();
        };
    }
}

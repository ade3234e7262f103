package io.weir.views.convert;

import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.vector.Vector;

/** Turns the values of a JSON index into those of one field. One thread uses it. */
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
    public static Converter of(Field field, Conversion conversion, JsonProjection projection) {
        if (field.type() instanceof Type.ListOf || field.type() instanceof Type.MapOf) {
            return new ListConverter(field, conversion, projection.children());
        }
        if (field.type() instanceof Type.Row row) {
            return new RowConverter(field, row, conversion, projection);
        }
        return new ScalarConverter(field, conversion);
    }

    /** Adds one value, or throws {@link MismatchException} and may leave a part of one, for {@link Vector#truncate} to drop. */
    public void append(JsonIndex jsonIndex, int token, Vector out) {
        JsonKind kind = jsonIndex.kind(token);
        if (kind != JsonKind.NULL) {
            appendValue(jsonIndex, token, kind, out);
        } else {
            appendNull(token == JsonIndex.MISSING, out);
        }
    }

    public final void appendNull(boolean missing, Vector out) {
        if (field.required()) {
            throw new MismatchException(
                    (missing ? "is missing" : "is null") + ", but its type is " + TypeText.of(field));
        }
        out.addNull();
    }

    abstract void appendValue(JsonIndex jsonIndex, int token, JsonKind kind, Vector out);

    final MismatchException unexpected(JsonKind kind, Slice text) {
        return new MismatchException(
                "expected " + MismatchException.excerpt(TypeText.of(field.type())) + ", found " + describe(kind, text));
    }

    /** A value as a reason names it. */
    public static String describe(JsonKind kind, Slice text) {
        return switch (kind) {
            case ARRAY -> "an array";
            case OBJECT -> "an object";
            case STRING -> '"' + text.excerpt() + '"';
            case NULL, BOOLEAN, NUMBER -> text.excerpt();
        };
    }
}

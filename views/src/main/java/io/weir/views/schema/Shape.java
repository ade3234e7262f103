package io.weir.views.schema;

import io.weir.views.type.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A field of a schema as a table would hold it, or a column of {@code records}.
 *
 * @param keys by which it is known in other schemas, the surest first
 * @param scalar absent if it has parts
 * @param parts a row's fields, or the one that is a list's element or a map's value
 */
public record Shape(
        String name, List<String> keys, Kind kind, @Nullable Type scalar, List<Shape> parts) {
    static final Shape JSON = of(Type.Scalar.JSON);

    static Shape of(Type scalar) {
        return new Shape("", List.of(), Kind.SCALAR, scalar, List.of());
    }

    /** A row needs a field, so an empty one is JSON. */
    static Shape of(Kind kind, List<Shape> parts) {
        return parts.isEmpty() ? JSON : new Shape("", List.of(), kind, null, parts);
    }

    Shape named(String newName, List<String> newKeys) {
        return new Shape(newName, newKeys, kind, scalar, parts);
    }

    Shape withParts(List<Shape> newParts) {
        return new Shape(name, keys, kind, scalar, newParts);
    }

    enum Kind {
        SCALAR,
        LIST,
        MAP,
        ROW
    }
}

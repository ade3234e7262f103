package io.weir.views.type;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A column, or a part of one.
 *
 * @param id the Parquet and Iceberg field id: unique in its table, and the same for as long as the table lives
 */
public record Field(int id, String name, Type type, boolean required) implements Serializable {
    /** A list's element, a map's key and value, or a row's fields. */
    public List<Field> parts() {
        if (type instanceof Type.ListOf list) {
            return List.of(list.element());
        }
        if (type instanceof Type.MapOf map) {
            return List.of(map.key(), map.value());
        }
        return type instanceof Type.Row row ? row.fields() : List.of();
    }

    public Field withId(int newId) {
        return new Field(newId, name, type, required);
    }

    public Field withParts(List<Field> parts) {
        Type newType = type;
        if (type instanceof Type.ListOf) {
            newType = new Type.ListOf(parts.get(0));
        } else if (type instanceof Type.MapOf) {
            newType = new Type.MapOf(parts.get(0), parts.get(1));
        } else if (type instanceof Type.Row) {
            newType = new Type.Row(List.copyOf(parts));
        }
        return new Field(id, name, newType, required);
    }

    /** This field and then all its parts, depth first. */
    public List<Field> flatten() {
        List<Field> all = new ArrayList<>(List.of(this));
        parts().forEach(part -> all.addAll(part.flatten()));
        return all;
    }

    /** Changes this field and all its parts, in the order of {@link #flatten}. */
    public Field map(UnaryOperator<Field> change) {
        Field changed = change.apply(this);
        List<Field> parts = new ArrayList<>();
        changed.parts().forEach(part -> parts.add(part.map(change)));
        return changed.withParts(parts);
    }
}

package io.weir.views.schema;

import static java.util.Objects.requireNonNull;

import io.weir.views.json.MismatchException;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a {@code records} that follows its payloads' schemas. They have room for every schema that the topic has had, so
 * old and new producers share one table. Each column remembers the keys of the fields that go into it.
 */
public final class RecordColumns {
    private static final int MAX_COLUMNS = 10_000;
    private static final int MAX_NAME_CHARS = 200;

    /** Among the keys of a string that was once another scalar, whose values it goes on taking as text. */
    private static final String ANY_SCALAR = "*";

    private static final List<String> RESERVED = Stream.of(
                    Table.PARTITION, Table.OFFSET, Table.INGESTED_AT, Table.INDEX)
            .map(Field::name)
            .toList();

    private final int version;
    private boolean retyped;

    private RecordColumns(int version) {
        this.version = version;
    }

    /**
     * The view with room for a type of payload too. It is the next version if a column had to change its type.
     *
     * @param version the number to give it, if there is no such view yet
     * @throws IllegalArgumentException with a message for the user
     */
    public static ViewSpec widen(@Nullable ViewSpec view, int version, PayloadType type) {
        RecordColumns change = new RecordColumns(version);
        List<Shape> columns = change.mergeFields(
                view == null ? List.of() : columnsOf(view), type.row().parts(), RESERVED);
        Map<String, List<String>> keys = new TreeMap<>();
        List<ColumnSpec> specs = columns.stream()
                .map(column -> ColumnSpec.of(toField(column, column.name(), "", keys)))
                .toList();
        if (keys.size() > MAX_COLUMNS) {
            throw new IllegalArgumentException("records would have more than " + MAX_COLUMNS + " fields");
        }
        return ViewSpec.following(change.retyped ? version + 1 : version, specs, keys);
    }

    private List<Shape> mergeFields(List<Shape> before, List<Shape> fields, List<String> reserved) {
        List<Shape> columns = new ArrayList<>(before);
        Set<String> names = Stream.concat(reserved.stream(), before.stream().map(Shape::name))
                .map(name -> name.toLowerCase(Locale.ROOT))
                .collect(Collectors.toCollection(HashSet::new));
        int[] places = match(before, fields);
        for (int index = 0; index < fields.size(); index++) {
            Shape field = fields.get(index);
            Shape column = places[index] < 0 ? null : before.get(places[index]);
            if (column == null) {
                columns.add(fresh(field).named(claim(field.name(), names), field.keys()));
                continue;
            }
            List<String> keys = Stream.concat(column.keys().stream(), field.keys().stream())
                    .distinct()
                    .toList();
            if (fits(column, field)) {
                columns.set(places[index], merge(column, field).named(column.name(), keys));
                continue;
            }
            retyped = true;
            Shape next = fresh(field).named(column.name(), keys);
            if (!fits(next, column)) {
                Shape asText = next.named(
                        column.name(),
                        Stream.concat(keys.stream(), Stream.of(ANY_SCALAR)).toList());
                if (fits(asText, column)) {
                    next = asText;
                } else {
                    columns.add(column.named(claim(column.name() + "_v" + version, names), column.keys()));
                }
            }
            columns.set(places[index], next);
        }
        return columns;
    }

    /** For a field that {@link #fits}. */
    private Shape merge(Shape column, Shape field) {
        return switch (column.kind()) {
            case SCALAR -> column;
            case LIST, MAP ->
                column.withParts(
                        List.of(merge(column.parts().get(0), field.parts().get(0))));
            case ROW -> column.withParts(mergeFields(column.parts(), field.parts(), List.of()));
        };
    }

    private Shape fresh(Shape field) {
        return field.withParts(
                field.kind() == Shape.Kind.ROW
                        ? mergeFields(List.of(), field.parts(), List.of())
                        : field.parts().stream().map(this::fresh).toList());
    }

    /** A name that SQL can tell from those that are taken. */
    private static String claim(String wanted, Set<String> taken) {
        String plain = wanted.replaceAll("[^\\p{L}\\p{N}_]|[^\\x00-\\uffff]", "_");
        String base = plain.isEmpty() ? "_" : plain.substring(0, Math.min(plain.length(), MAX_NAME_CHARS));
        String name = base;
        for (int number = 2; !taken.add(name.toLowerCase(Locale.ROOT)); number++) {
            name = base + "_" + number;
        }
        return name;
    }

    /** For each field, the place of its column, or -1. Of the columns that know it, that is the first which it fits, or else the first. */
    private static int[] match(List<Shape> columns, List<Shape> fields) {
        Map<String, List<Integer>> byKey = new HashMap<>();
        IntStream.range(0, columns.size())
                .forEach(place -> columns.get(place)
                        .keys()
                        .forEach(key -> byKey.computeIfAbsent(key, none -> new ArrayList<>())
                                .add(place)));
        int[] places = new int[fields.size()];
        Arrays.fill(places, -1);
        Set<Integer> taken = new HashSet<>();
        // First the column that was made for the field, then one that has had its surest key, and last any other key.
        for (int round = 0; round < 3; round++) {
            boolean ownOnly = round == 0;
            for (int index = 0; index < places.length; index++) {
                Shape field = fields.get(index);
                List<Integer> known = field.keys().stream()
                        .limit(round < 2 ? 1 : Integer.MAX_VALUE)
                        .flatMap(key -> byKey.getOrDefault(key, List.of()).stream()
                                .filter(place -> !ownOnly
                                        || columns.get(place).keys().get(0).equals(key)))
                        .filter(place -> !taken.contains(place))
                        .toList();
                if (places[index] < 0 && !known.isEmpty()) {
                    places[index] = known.stream()
                            .filter(place -> fits(columns.get(place), field))
                            .findFirst()
                            .orElse(known.get(0));
                    taken.add(places[index]);
                }
            }
        }
        return places;
    }

    /** Whether the column can take every value of the field, if its rows gain fields. */
    private static boolean fits(Shape column, Shape field) {
        Type to = column.scalar();
        Type from = field.scalar();
        if (to == null || from == null) {
            return to == Type.Scalar.JSON
                    || (column.kind() == field.kind()
                            && (column.kind() == Shape.Kind.ROW
                                    || fits(column.parts().get(0), field.parts().get(0))));
        }
        if (to instanceof Type.Decimal wide && from instanceof Type.Decimal narrow) {
            return wide.scale() >= narrow.scale()
                    && wide.precision() - wide.scale() >= narrow.precision() - narrow.scale();
        }
        return to.equals(from)
                || to == Type.Scalar.JSON
                || (to == Type.Scalar.LONG && from == Type.Scalar.INT)
                || (to == Type.Scalar.DOUBLE && (from == Type.Scalar.INT || from == Type.Scalar.FLOAT))
                || (to == Type.Scalar.STRING
                        && column.keys().contains(ANY_SCALAR)
                        && from != Type.Scalar.BYTES
                        && from != Type.Scalar.JSON);
    }

    /**
     * The names under which the view reads a type's fields, or null if those are their own. Throws {@link MismatchException} if one does not fit.
     *
     * @param whole whether a field with no column does not fit either. A query that began before the column was added does without it.
     */
    static @Nullable Renaming renaming(ViewSpec view, PayloadType type, boolean whole) {
        return renaming(Shape.of(Shape.Kind.ROW, columnsOf(view)), type.row(), whole);
    }

    private static @Nullable Renaming renaming(Shape column, Shape value, boolean whole) {
        if (column.kind() != Shape.Kind.ROW) {
            return column.kind() == Shape.Kind.SCALAR
                    ? null
                    : renaming(column.parts().get(0), value.parts().get(0), whole);
        }
        Renaming names = new Renaming(new ArrayList<>(), new ArrayList<>());
        boolean same = true;
        int[] places = match(column.parts(), value.parts());
        for (int index = 0; index < places.length; index++) {
            Shape field = value.parts().get(index);
            Shape into = places[index] < 0 ? null : column.parts().get(places[index]);
            if (into == null ? whole : !fits(into, field)) {
                throw new MismatchException(
                        "this version of records has no column that can hold its schema's field " + field.name());
            }
            String name = into == null ? "" : into.name();
            Renaming inner = into == null ? null : renaming(into, field, whole);
            names.labels().add(JsonOutput.label(name));
            names.inner().add(inner);
            same &= inner == null && name.equals(field.name());
        }
        return same ? null : names;
    }

    private static List<Shape> columnsOf(ViewSpec view) {
        return view.columns().stream()
                .map(column -> toShape(column.field(), "", requireNonNull(view.keys())))
                .toList();
    }

    private static Shape toShape(Field field, String parent, Map<String, List<String>> keys) {
        String path = parent + field.name();
        List<Shape> parts = field.parts().stream()
                .map(part -> toShape(part, path + ".", keys))
                .toList();
        Shape shape = field.type() instanceof Type.MapOf
                ? Shape.of(Shape.Kind.MAP, parts.subList(1, 2))
                : parts.isEmpty()
                        ? Shape.of(field.type())
                        : Shape.of(field.type() instanceof Type.Row ? Shape.Kind.ROW : Shape.Kind.LIST, parts);
        return shape.named(field.name(), keys.getOrDefault(path, List.of()));
    }

    /** Any later schema may leave a field out, so all are nullable. */
    private static Field toField(Shape shape, String name, String parent, Map<String, List<String>> keys) {
        String path = parent + name;
        if (!shape.keys().isEmpty()) {
            keys.put(path, shape.keys());
        }
        Type type = switch (shape.kind()) {
            case SCALAR -> requireNonNull(shape.scalar());
            case LIST -> new Type.ListOf(toField(shape.parts().get(0), "element", path + ".", keys));
            case MAP ->
                new Type.MapOf(
                        new Field(0, "key", Type.Scalar.STRING, true),
                        toField(shape.parts().get(0), "value", path + ".", keys));
            case ROW ->
                new Type.Row(shape.parts().stream()
                        .map(part -> toField(part, part.name(), path + ".", keys))
                        .toList());
        };
        return new Field(0, name, type, false);
    }
}

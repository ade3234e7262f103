package io.weir.views.spec;

import io.weir.views.type.Field;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Reconciles declared views with stored ones. A refusal is an {@link IllegalArgumentException} for the user. */
public final class SchemaEvolution {
    private final ViewSpec stored;
    private final ViewSpec declared;
    private final boolean isSchema;
    private final List<Integer> optionalIds;
    private int nextId;

    private SchemaEvolution(ViewSpec stored, ViewSpec declared) {
        this.stored = stored;
        this.declared = declared;
        this.isSchema = declared.origin() != ViewSpec.Origin.VIEW;
        this.optionalIds = new ArrayList<>(stored.optionalIds());
        this.nextId = 1
                + stored.columns().stream()
                        .flatMap(column -> column.ids().stream())
                        .reduce(ViewSpec.FIRST_ID - 1, Math::max);
    }

    /** Every stored version stays. The declared ones are active. So is a publisher's schema that none replaces, and the version that has a view's name while a later one fills itself. */
    public static List<ViewSpec> apply(List<ViewSpec> stored, List<ViewSpec> declared) {
        List<ViewSpec> result = new ArrayList<>();
        stored.forEach(view -> result.add(view.withActive(false)));
        Set<String> undeclared = new TreeSet<>();
        stored.forEach(view -> undeclared.add(view.name()));
        for (ViewSpec view : declared) {
            Optional<ViewSpec> latest = latest(stored, view.name());
            if (latest.isEmpty()) {
                checkName(view, stored);
            }
            ViewSpec next = latest.map(previous -> change(previous, view)).orElse(view);
            result.removeIf(other -> other.name().equals(next.name()) && other.version() == next.version());
            result.add(next);
            undeclared.remove(view.name());
            stored.stream()
                    .filter(earlier -> next.fillsItself()
                            && next.origin() == ViewSpec.Origin.VIEW
                            && earlier.active()
                            && earlier.precedes(next))
                    .min(Comparator.comparingInt(ViewSpec::version))
                    .ifPresent(named -> result.set(result.indexOf(named.withActive(false)), named));
        }
        for (ViewSpec view : stored) {
            if (view.active()
                    && Set.of(ViewSpec.Origin.CLIENT, ViewSpec.Origin.PAYLOAD).contains(view.origin())
                    && undeclared.contains(view.name())) {
                result.set(result.indexOf(view.withActive(false)), view);
            }
        }
        return result;
    }

    public static Optional<ViewSpec> latest(List<ViewSpec> views, String name) {
        return views.stream().filter(view -> view.name().equals(name)).max(Comparator.comparingInt(ViewSpec::version));
    }

    private static void checkName(ViewSpec view, List<ViewSpec> stored) {
        try {
            ViewName.check(view.name(), stored.stream().map(ViewSpec::name).toList());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "view " + view.name() + ": " + e.getMessage()
                            + " (the lake keeps the views that were once declared)",
                    e);
        }
    }

    private static ViewSpec change(ViewSpec stored, ViewSpec declared) {
        if (declared.version() > stored.version()) {
            return declared;
        }
        if (stored.origin() == ViewSpec.Origin.CLIENT
                && declared.origin() == ViewSpec.Origin.SCHEMA
                && onlyAdds(declared, stored)) {
            return stored.withActive(true);
        }
        return new SchemaEvolution(stored, declared).inPlace();
    }

    private static boolean onlyAdds(ViewSpec from, ViewSpec to) {
        try {
            new SchemaEvolution(from, to).inPlace();
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private ViewSpec inPlace() {
        require(declared.version() == stored.version(), "version " + declared.version() + " is lower than the lake's");
        require(
                isSchema == (stored.origin() != ViewSpec.Origin.VIEW),
                "the lake has both a schema and a view under this name");
        require(Objects.equals(stored.parse(), declared.parse()), "parse changed");
        require(Objects.equals(stored.explode(), declared.explode()), "explode changed");
        require(Objects.equals(stored.where(), declared.where()), "where changed");
        require(stored.partitionBy().equals(declared.partitionBy()), "partition_by changed");
        require(Objects.equals(stored.unique(), declared.unique()), "unique changed");
        Map<String, ColumnSpec> before = new LinkedHashMap<>();
        stored.columns().forEach(column -> before.put(column.name(), column));
        List<String> kept = declared.columns().stream()
                .map(ColumnSpec::name)
                .filter(before::containsKey)
                .toList();
        before.keySet().forEach(name -> require(kept.contains(name), noun() + name + " was removed"));
        require(isSchema || kept.equals(List.copyOf(before.keySet())), "the order of the columns changed");
        List<ColumnSpec> columns = new ArrayList<>();
        for (ColumnSpec column : declared.columns()) {
            ColumnSpec old = before.get(column.name());
            columns.add(column.with(old == null ? added(column.field()) : kept(old, column)));
        }
        return declared.withColumns(columns, List.copyOf(optionalIds));
    }

    private Field kept(ColumnSpec old, ColumnSpec column) {
        String what = noun() + column.name();
        old.meaning()
                .forEach((key, value) ->
                        require(value.equals(column.meaning().get(key)), "the " + key + " of " + what + " changed"));
        String typeChange = "the type of " + what + " changed from " + old.type() + " to " + column.type();
        require(isSchema || old.type().equals(column.type()), typeChange);
        return merge(old.field(), column.field(), typeChange);
    }

    /** The new field with the old one's ids, and fresh ids for what its rows have gained. */
    private Field merge(Field old, Field field, String problem) {
        require(
                old.required() == field.required()
                        && old.type().getClass() == field.type().getClass(),
                problem);
        require(!old.parts().isEmpty() || old.type().equals(field.type()), problem);
        Map<String, Field> before = new HashMap<>();
        old.parts().forEach(part -> before.put(part.name(), part));
        List<Field> parts = new ArrayList<>();
        for (Field part : field.parts()) {
            Field oldPart = before.remove(part.name());
            parts.add(oldPart == null ? added(part) : merge(oldPart, part, problem));
        }
        require(before.isEmpty(), problem);
        return field.withId(old.id()).withParts(parts);
    }

    private Field added(Field field) {
        if (field.required()) {
            require(isSchema, "the new column " + field.name() + " is not null");
            optionalIds.add(nextId);
        }
        return field.map(part -> part.withId(nextId++));
    }

    private String noun() {
        return isSchema ? "field " : "column ";
    }

    private void require(boolean allowed, String change) {
        if (!allowed) {
            throw new IllegalArgumentException((isSchema ? "schema" : "view " + declared.name()) + ": " + change
                    + ". The lake has version " + stored.version() + ", which cannot take that in place; raise `"
                    + (isSchema ? "schema_version" : "version") + "` to " + (stored.version() + 1));
        }
    }
}

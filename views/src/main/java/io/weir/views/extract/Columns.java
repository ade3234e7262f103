package io.weir.views.extract;

import static java.util.Objects.requireNonNull;

import io.weir.views.json.Wanted;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.TypeText;
import io.weir.views.vector.LongVector;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles the columns of a view. A mistake is an {@link InvalidViewException}. */
final class Columns {
    private static final List<Field> RESERVED = List.of(Table.PARTITION, Table.OFFSET, Table.INGESTED_AT, Table.INDEX);

    private final ViewSpec view;
    private final Wanted payload;
    private final @Nullable Wanted element;
    private final Map<String, ColumnSpec> specs = new LinkedHashMap<>();
    private final Map<String, Column> compiled = new HashMap<>();

    Columns(ViewSpec view, Wanted payload, @Nullable Wanted element) {
        this.view = view;
        this.payload = payload;
        this.element = element;
        Map<String, String> taken = new HashMap<>();
        for (ColumnSpec column : view.columns()) {
            String name = column.name();
            if (RESERVED.stream().anyMatch(field -> field.name().equalsIgnoreCase(name))) {
                throw new InvalidViewException(name, "name", "Weir adds a column of this name itself; choose another");
            }
            try {
                TypeText.claimName(name, taken);
            } catch (IllegalArgumentException e) {
                throw new InvalidViewException(name, "name", e.getMessage());
            }
            specs.put(name, column);
        }
        if (view.columns().stream().allMatch(ColumnSpec::helper)) {
            throw new InvalidViewException(null, "columns", "there must be at least one column in the table");
        }
        view.addedColumns().forEach(field -> compiled.put(field.name(), new Column(field, added(field), false)));
    }

    /** The view's own in their order, and then those that Weir adds. */
    Map<String, Column> all() {
        Map<String, Column> all = new LinkedHashMap<>();
        names().forEach(name -> all.put(name, column(name)));
        return all;
    }

    private List<String> names() {
        return Stream.concat(
                        specs.keySet().stream(), view.addedColumns().stream().map(Field::name))
                .toList();
    }

    private Column column(String name) {
        Column column = compiled.get(name);
        if (column == null) {
            ColumnSpec spec = requireNonNull(specs.get(name));
            Sources sources = new Sources(spec, view.policy());
            column = new Column(spec.field(), sources.source(payload, element), spec.setNull());
            compiled.put(name, column);
        }
        return column;
    }

    private static Source added(Field field) {
        if (field.equals(Table.PARTITION)) {
            return (cursor, out) -> ((LongVector) out).add(cursor.partition);
        }
        if (field.equals(Table.OFFSET)) {
            return (cursor, out) -> ((LongVector) out).add(cursor.message().offset());
        }
        if (field.equals(Table.INGESTED_AT)) {
            return (cursor, out) -> ((LongVector) out).add(cursor.message().ingestedAtMicros());
        }
        return (cursor, out) -> ((LongVector) out).add(cursor.index);
    }
}

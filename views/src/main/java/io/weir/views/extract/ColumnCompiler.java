package io.weir.views.extract;

import static java.util.Objects.requireNonNull;

import io.weir.views.convert.Conversion;
import io.weir.views.expr.Expression;
import io.weir.views.expr.Inputs;
import io.weir.views.spec.ColumnSpec;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.Vector;
import io.weir.views.vector.VectorValues;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles the columns of a view. A mistake is an {@link InvalidViewException}. */
final class ColumnCompiler implements Inputs {
    private static final List<Field> RESERVED = List.of(Table.PARTITION, Table.OFFSET, Table.INGESTED_AT, Table.INDEX);

    private final ViewSpec view;
    private final PathRoots roots;
    private final LongSupplier ingestedAtMicros;
    private final Map<String, ColumnSpec> specs = new LinkedHashMap<>();
    private final Map<String, Column> compiled = new HashMap<>();
    private final Set<String> compiling = new HashSet<>();

    /** In the order of {@link #names}. Filled when all are compiled. */
    private final List<Column> ordered = new ArrayList<>();

    ColumnCompiler(ViewSpec view, PathRoots roots, LongSupplier ingestedAtMicros) {
        this.view = view;
        this.roots = roots;
        this.ingestedAtMicros = ingestedAtMicros;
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
        view.addedColumns()
                .forEach(field ->
                        compiled.put(field.name(), new Column(field, Added.values()[RESERVED.indexOf(field)], false)));
    }

    /** The view's own in their order, and then those that Weir adds. */
    Map<String, Column> all() {
        Map<String, Column> all = new LinkedHashMap<>();
        names().forEach(name -> all.put(name, column(name)));
        ordered.addAll(all.values());
        return all;
    }

    /** Whether a row is kept. */
    Predicate<MessageCursor> where() {
        String text = view.where();
        if (text == null) {
            return cursor -> true;
        }
        Expression where = InvalidViewException.blame(null, "where", () -> Expression.condition(text, this));
        return cursor -> where.holds(values(cursor), cursor.documentBytes());
    }

    private ColumnSource computed(ColumnSpec spec, String text, Conversion conversion) {
        Expression expr = InvalidViewException.blame(
                spec.name(), "expr", () -> Expression.value(text, this, spec.field(), conversion));
        return (cursor, out) -> expr.append(values(cursor), cursor.documentBytes(), out);
    }

    private IntFunction<@Nullable Object> values(MessageCursor cursor) {
        return index -> {
            Column column = ordered.get(index);
            column.fill(cursor, cursor.row);
            return VectorValues.get(column.field().type(), column.vector(), cursor.row);
        };
    }

    @Override
    public Type use(String name) {
        return column(name).field().type();
    }

    @Override
    public List<String> names() {
        return Stream.concat(
                        specs.keySet().stream(), view.addedColumns().stream().map(Field::name))
                .toList();
    }

    private Column column(String name) {
        Column column = compiled.get(name);
        if (column == null) {
            ColumnSpec spec = requireNonNull(specs.get(name));
            if (!compiling.add(name)) {
                throw new IllegalArgumentException(
                        name
                                + " is computed from itself; to clean a value, read it into a column of another name with output: false");
            }
            ColumnSourceFactory sources = new ColumnSourceFactory(spec, view, ingestedAtMicros);
            ColumnSource source =
                    spec.expr() == null ? sources.source(roots) : computed(spec, spec.expr(), sources.conversion());
            column = new Column(spec.field(), source, spec.setNull());
            compiled.put(name, column);
        }
        return column;
    }

    /** The sources of {@link #RESERVED}, in its order. One class for all keeps the call to a column's source direct. */
    private enum Added implements ColumnSource {
        PARTITION,
        OFFSET,
        INGESTED_AT,
        INDEX;

        @Override
        public void append(MessageCursor cursor, Vector out) {
            ((LongVector) out)
                    .add(
                            switch (this) {
                                case PARTITION -> cursor.partition;
                                case OFFSET -> cursor.message().offset();
                                case INGESTED_AT -> cursor.message().ingestedAtMicros();
                                case INDEX -> cursor.index;
                            });
        }
    }
}

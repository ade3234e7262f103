package io.weir.views;

import io.weir.views.spec.ColumnSpec;
import io.weir.views.type.Field;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import io.weir.views.type.Unique;
import io.weir.views.yaml.ConfigException;
import io.weir.views.yaml.Spelling;
import io.weir.views.yaml.YamlMap;
import io.weir.views.yaml.YamlNode;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the {@code unique} of a view, and holds it against the view's columns. */
final class UniqueParser {
    private static final int MAX_KEY_COLUMNS = 16;
    private static final int MAX_WITHIN_DAYS = 3650;
    private static final Set<Type> NO_KEYS =
            Set.of(Type.Scalar.FLOAT, Type.Scalar.DOUBLE, Type.Scalar.JSON, Type.Scalar.TIME);
    private static final Set<Type> NO_ORDER = Set.of(Type.Scalar.BYTES, Type.Scalar.JSON, Type.Scalar.TIME);

    private final YamlMap settings;
    private final List<ColumnSpec> columns;

    UniqueParser(YamlNode node, List<ColumnSpec> columns) {
        this.settings = node.map("by", "keep", "order_by", "delete_when", "within");
        this.columns = columns;
    }

    Unique read() {
        List<String> by =
                settings.require("by").list().stream().map(YamlNode::text).toList();
        if (by.isEmpty() || by.size() > MAX_KEY_COLUMNS || Set.copyOf(by).size() < by.size()) {
            throw settings.error("by", "by: expected 1 to " + MAX_KEY_COLUMNS + " different columns");
        }
        for (String name : by) {
            if (column("by", name, NO_KEYS).setNull()) {
                throw settings.error("by", "by: column " + name + " has on_error: set_null, and a key cannot be NULL");
            }
        }
        String orderBy = settings.find("order_by").map(YamlNode::text).orElse(null);
        if (orderBy != null) {
            column("order_by", orderBy, NO_ORDER);
        }
        Unique.Keep keep = settings.find("keep")
                .map(node -> node.choice(Unique.Keep.class))
                .orElse(Unique.Keep.LAST);
        String deleteWhen =
                settings.find("delete_when").map(node -> node.text().strip()).orElse(null);
        if (deleteWhen != null && keep != Unique.Keep.LAST) {
            throw settings.error("delete_when", "delete_when: it needs keep: last");
        }
        Duration within = settings.find("within").map(YamlNode::duration).orElse(null);
        if (within != null && (within.isZero() || within.toNanosPart() > 0 || within.toDays() > MAX_WITHIN_DAYS)) {
            throw settings.error("within", "within: must be whole seconds, from 1s to " + MAX_WITHIN_DAYS + "d");
        }
        return new Unique(by, keep, orderBy, deleteWhen, within == null ? null : within.toSeconds());
    }

    private ColumnSpec column(String key, String name, Set<Type> unsuited) {
        List<ColumnSpec> output =
                columns.stream().filter(column -> !column.helper()).toList();
        ColumnSpec found = output.stream()
                .filter(column -> column.name().equals(name))
                .findAny()
                .orElseThrow(() -> settings.error(
                        key,
                        key + ": the view has no column \"" + name + "\" in its table"
                                + Spelling.hint(
                                        name,
                                        output.stream().map(ColumnSpec::name).toList())));
        Field field = found.field();
        if (!field.parts().isEmpty() || unsuited.contains(field.type())) {
            throw settings.error(
                    key,
                    key + ": column " + name + " has the type " + TypeText.of(field.type())
                            + ", which engines do not compare alike");
        }
        return found;
    }

    /** The view's columns as {@code unique} needs them: no key is NULL, and each row says whether it deletes. */
    List<ColumnSpec> columnsFor(Unique unique) {
        return Stream.concat(
                        columns.stream().map(column -> unique.by().contains(column.name()) ? column.notNull() : column),
                        Stream.ofNullable(unique.deleteWhen()).map(text -> ColumnSpec.condition(Unique.DELETE, text)))
                .toList();
    }

    /** For a mistake in the column that {@code delete_when} gives. */
    ConfigException deleteError(String key, String problem) {
        return settings.error("delete_when", "delete_when: " + problem.replaceFirst("^" + key + ": ", ""));
    }
}

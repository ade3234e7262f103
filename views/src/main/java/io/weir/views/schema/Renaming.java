package io.weir.views.schema;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Other names for the fields of a row, by their places in its {@link Shape}. A list or a map passes it on to its values.
 *
 * @param labels as {@link JsonOutput#label} gives them
 */
record Renaming(List<byte[]> labels, List<@Nullable Renaming> inner) {
    static byte[] label(@Nullable Renaming names, int field, byte[] own) {
        return names == null ? own : names.labels.get(field);
    }

    static @Nullable Renaming inner(@Nullable Renaming names, int field) {
        return names == null ? null : names.inner.get(field);
    }
}

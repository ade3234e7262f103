package io.weir.views.parquet;

import io.weir.views.type.Type;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import java.util.List;
import org.apache.parquet.format.SchemaElement;

/**
 * A Parquet column: one scalar field, and the way to it from the top of the table.
 *
 * @param path the names in the Parquet schema, which has a level more for each list and map
 */
record LeafColumn(List<String> path, List<Step> steps, Type type, SchemaElement element) {
    /** The vector at each step. */
    Vector[] vectors(RowVector rows) {
        Vector[] vectors = new Vector[steps.size()];
        Vector parent = rows;
        for (int depth = 0; depth < vectors.length; depth++) {
            parent = parent instanceof ListVector list
                    ? list.elements()
                    : ((RowVector) parent).field(steps.get(depth).index());
            vectors[depth] = parent;
        }
        return vectors;
    }

    /** From a row to its field of this index, or from a list to its elements. */
    record Step(int index, boolean optional) {}
}

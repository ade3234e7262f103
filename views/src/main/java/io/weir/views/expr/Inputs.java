package io.weir.views.expr;

import io.weir.views.type.Type;
import java.util.List;

/** The columns that an expression may name. At evaluation, a column is known by its position in {@link #names}. */
public interface Inputs {
    List<String> names();

    /** The type of a column that the expression reads. */
    Type use(String name);
}

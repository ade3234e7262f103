package io.weir.views.parquet;

import io.weir.views.type.Field;
import io.weir.views.vector.RowVector;
import java.io.IOException;
import java.util.List;

/** Passes on some of a reader's rows, chosen by what identifies them. */
public final class RowFilter implements RowReader {
    private final RowReader source;
    private final RowIds ids;
    private final Condition wanted;
    private final RowVector kept;

    public RowFilter(RowReader source, List<Field> columns, Condition wanted) {
        this.source = source;
        this.ids = new RowIds(columns);
        this.wanted = wanted;
        this.kept = new RowVector(columns);
    }

    @Override
    public RowVector next() throws IOException {
        kept.truncate(0);
        while (kept.size() == 0) {
            RowVector rows = source.next();
            if (rows.size() == 0) {
                break;
            }
            for (int row = 0; row < rows.size(); row++) {
                if (wanted.test(ids.partition(rows, row), ids.offset(rows, row), ids.index(rows, row))) {
                    kept.addFrom(rows, row);
                }
            }
        }
        return kept;
    }

    /** Whether the row is passed on. */
    public interface Condition {
        boolean test(int partition, long offset, int index);
    }
}

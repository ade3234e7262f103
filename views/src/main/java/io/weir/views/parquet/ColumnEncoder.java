package io.weir.views.parquet;

import io.weir.lake.segment.Compression;
import io.weir.views.type.Type;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.RowVector;
import io.weir.views.vector.Vector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.format.Statistics;

/** Turns vectors into column chunks. All the files of a thread share one, so an open file costs no encoder. */
final class ColumnEncoder {
    private static final int INDEXED_PAGE_ROWS = 20_000;

    private final Compression compression = new Compression();
    private final Dictionary dictionary = new Dictionary();
    private final GrowableBuffer page = new GrowableBuffer();
    /** The rows of the leaf's vector that are not NULL. */
    private int[] present = new int[0];
    /** How many of those, from the first, are their own index. */
    private int unbroken;

    Compression compression() {
        return compression;
    }

    /** A chunk for each leaf. */
    List<ColumnChunk> encode(List<LeafColumn> leaves, RowVector rows, boolean indexed) throws IOException {
        List<ColumnChunk> chunks = new ArrayList<>();
        for (LeafColumn leaf : leaves) {
            chunks.add(encode(leaf, rows, indexed));
        }
        return chunks;
    }

    private ColumnChunk encode(LeafColumn leaf, RowVector rows, boolean indexed) throws IOException {
        Vector[] vectors = leaf.vectors(rows);
        Vector vector = vectors[vectors.length - 1];
        LeafValues values = LeafValues.of(leaf, vector);
        int count = findPresent(vector);
        ColumnChunk chunk = new ColumnChunk(leaf, compression);

        boolean byDictionary = leaf.type() != Type.Scalar.BOOLEAN && dictionary.build(values, present, count);
        if (byDictionary) {
            values.setBounds(dictionary.entries(), 0, dictionary.size(), chunk.statistics());
            page.clear();
            values.writePlain(dictionary.entries(), 0, dictionary.size(), page);
            chunk.addDictionary(page, dictionary.size());
        } else if (count > 0) {
            values.setBounds(present, 0, count, chunk.statistics());
        }

        int written = 0;
        long nulls = 0;
        for (int from = 0; from < rows.size(); ) {
            int to = pageEnd(
                    vectors, values, from, indexed ? Math.min(rows.size(), from + INDEXED_PAGE_ROWS) : rows.size());
            Levels levels = new Levels(leaf, vectors, from, to, count < vector.size());
            int end = written + levels.defined();
            if (end > count) {
                throw new IllegalArgumentException(String.join(".", leaf.path()) + " is required and holds a NULL");
            }
            page.clear();
            levels.writeTo(page);
            if (byDictionary) {
                writeIds(written, end);
            } else {
                values.writePlain(present, written, end, page);
            }
            chunk.addData(page, levels.count(), to - from);
            if (indexed) {
                Statistics ofPage = new Statistics().setNull_count(levels.count() - levels.defined());
                if (end > written) {
                    values.setBounds(present, written, end, ofPage);
                }
                chunk.describePage(ofPage, end == written);
            }
            nulls += levels.count() - levels.defined();
            written = end;
            from = to;
        }
        page.clear();
        chunk.statistics().setNull_count(nulls);
        return chunk;
    }

    private int findPresent(Vector vector) {
        if (present.length < vector.size()) {
            present = new int[vector.size()];
            unbroken = 0;
        }
        if (!vector.mayHaveNulls()) {
            for (; unbroken < vector.size(); unbroken++) {
                present[unbroken] = unbroken;
            }
            return vector.size();
        }
        unbroken = 0;
        int count = 0;
        for (int row = 0; row < vector.size(); row++) {
            if (!vector.isNull(row)) {
                present[count++] = row;
            }
        }
        return count;
    }

    /** A page holds whole rows, and at least one. */
    private static int pageEnd(Vector[] vectors, LeafValues values, int from, int rows) {
        int first = firstValue(vectors, from);
        int to = rows;
        while (to - from > 1 && values.plainBytes(first, firstValue(vectors, to)) > ColumnChunk.PAGE_BYTES) {
            to = from + (to - from) / 2;
        }
        return to;
    }

    private static int firstValue(Vector[] vectors, int row) {
        int index = row;
        for (Vector vector : vectors) {
            if (vector instanceof ListVector list) {
                index = list.start(index);
            }
        }
        return index;
    }

    private void writeIds(int from, int to) {
        int width = Math.max(1, RleBitPackingEncoder.width(dictionary.size() - 1));
        page.write(width);
        RleBitPackingEncoder.write(dictionary.ids(), from, to, width, page);
    }
}

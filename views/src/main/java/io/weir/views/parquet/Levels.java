package io.weir.views.parquet;

import io.weir.lake.message.LittleEndian;
import io.weir.views.vector.ListVector;
import io.weir.views.vector.Vector;
import java.util.Arrays;

/** The repetition and definition levels of one page, which place a leaf's values among rows, lists and NULLs. */
final class Levels {
    private final Vector[] vectors;
    private final boolean[] optional;

    /** For each step, how many lists there are down to it, itself included. */
    private final int[] listDepth;

    private final int maxRepetition;
    private final int maxDefinition;

    /** Whether all the levels are those of the first row, which is then the only one worked out. */
    private final boolean uniform;

    private int[] repetitions;
    private int[] definitions;
    private int count;
    private int defined;

    /**
     * Works out the levels of a range of the table's rows.
     *
     * @param anyNull whether the leaf's vector has a NULL, as it does for each NULL row above it
     */
    Levels(LeafColumn leaf, Vector[] vectors, int from, int to, boolean anyNull) {
        this.vectors = vectors;
        optional = new boolean[vectors.length];
        listDepth = new int[vectors.length];
        int lists = 0;
        int optionals = 0;
        for (int depth = 0; depth < vectors.length; depth++) {
            optional[depth] = leaf.steps().get(depth).optional();
            optionals += optional[depth] ? 1 : 0;
            lists += vectors[depth] instanceof ListVector ? 1 : 0;
            listDepth[depth] = lists;
        }
        maxRepetition = lists;
        maxDefinition = lists + optionals;
        boolean allEmpty = !optional[0] && vectors[0] instanceof ListVector list && list.start(from) == list.start(to);
        uniform = maxDefinition == 0 || (lists == 0 && !anyNull) || allEmpty;
        int rows = uniform ? 1 : to - from;
        repetitions = new int[rows];
        definitions = new int[rows];
        for (int row = from; row < from + rows; row++) {
            descend(0, row, 0, 0);
        }
        if (uniform) {
            count = to - from;
            defined *= count;
        }
    }

    /** Values, NULLs and empty lists together. */
    int count() {
        return count;
    }

    /** How many values the page holds. */
    int defined() {
        return defined;
    }

    void writeTo(GrowableBuffer page) {
        write(repetitions, maxRepetition, page);
        write(definitions, maxDefinition, page);
    }

    private void write(int[] levels, int max, GrowableBuffer page) {
        if (max == 0) {
            return;
        }
        page.writeInt(0);
        int start = page.size();
        if (uniform) {
            RleBitPackingEncoder.writeRun(levels[0], count, RleBitPackingEncoder.width(max), page);
        } else {
            RleBitPackingEncoder.write(levels, 0, count, RleBitPackingEncoder.width(max), page);
        }
        LittleEndian.writeInt(page.bytes(), start - Integer.BYTES, page.size() - start);
    }

    private void descend(int firstDepth, int row, int repetition, int parentDefinition) {
        int definition = parentDefinition;
        for (int depth = firstDepth; depth < vectors.length; depth++) {
            Vector vector = vectors[depth];
            if (optional[depth]) {
                if (vector.isNull(row)) {
                    add(repetition, definition);
                    return;
                }
                definition++;
            }
            if (vector instanceof ListVector list) {
                int start = list.start(row);
                if (start == list.end(row)) {
                    add(repetition, definition);
                }
                for (int element = start; element < list.end(row); element++) {
                    descend(depth + 1, element, element == start ? repetition : listDepth[depth], definition + 1);
                }
                return;
            }
        }
        add(repetition, definition);
        defined++;
    }

    private void add(int repetition, int definition) {
        if (count == definitions.length) {
            repetitions = Arrays.copyOf(repetitions, count * 2);
            definitions = Arrays.copyOf(definitions, count * 2);
        }
        repetitions[count] = repetition;
        definitions[count++] = definition;
    }
}

package io.weir.views.parquet;

import io.weir.views.vector.ListVector;
import io.weir.views.vector.Vector;
import java.io.IOException;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridEncoder;
import org.jspecify.annotations.Nullable;

/** The repetition and definition levels of one page, which place a leaf's values among rows, lists and NULLs. */
final class Levels {
    private static final int SLAB_BYTES = 1 << 16;

    private final Vector[] vectors;
    private final boolean[] optional;
    /** For each step, how many lists there are down to it, itself included. */
    private final int[] listDepth;

    private final @Nullable RunLengthBitPackingHybridEncoder repetitions;
    private final @Nullable RunLengthBitPackingHybridEncoder definitions;
    private int count;
    private int defined;

    /** Works out the levels of a range of the table's rows. */
    Levels(Leaf leaf, Vector[] vectors, int from, int to) throws IOException {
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
        repetitions = lists == 0 ? null : encoder(BytesUtils.getWidthFromMaxInt(lists));
        definitions = lists + optionals == 0 ? null : encoder(BytesUtils.getWidthFromMaxInt(lists + optionals));
        if (definitions == null) {
            count = to - from;
            defined = count;
        } else {
            for (int row = from; row < to; row++) {
                descend(0, row, 0, 0);
            }
        }
    }

    static RunLengthBitPackingHybridEncoder encoder(int bitWidth) {
        return new RunLengthBitPackingHybridEncoder(bitWidth, 64, SLAB_BYTES, HeapByteBufferAllocator.getInstance());
    }

    /** Values, NULLs and empty lists together. */
    int count() {
        return count;
    }

    /** How many values the page holds. */
    int defined() {
        return defined;
    }

    void writeTo(Buffer page) throws IOException {
        write(repetitions, page);
        write(definitions, page);
    }

    private static void write(@Nullable RunLengthBitPackingHybridEncoder levels, Buffer page) throws IOException {
        if (levels != null) {
            BytesInput bytes = levels.toBytes();
            page.writeInt(Math.toIntExact(bytes.size()));
            bytes.writeAllTo(page);
        }
    }

    private void descend(int firstDepth, int row, int repetition, int parentDefinition) throws IOException {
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

    private void add(int repetition, int definition) throws IOException {
        if (repetitions != null) {
            repetitions.writeInt(repetition);
        }
        if (definitions != null) {
            definitions.writeInt(definition);
        }
        count++;
    }
}

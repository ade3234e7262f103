package io.weir.lake.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.Random;
import org.junit.jupiter.api.Test;

class OffsetSetTest {
    @Test
    void agreesWithABitSet() {
        Random random = new Random(1);
        OffsetSet offsets = new OffsetSet();
        BitSet bits = new BitSet();
        for (int step = 0; step < 5000; step++) {
            int first = random.nextInt(100);
            int end = first + 1 + random.nextInt(12);
            SegmentRange range = new SegmentRange(3, first, end - 1);
            assertThat(offsets.contains(range)).isEqualTo(bits.nextClearBit(first) >= end);
            assertThat(offsets.overlaps(range)).isEqualTo(!bits.get(first, end).isEmpty());
            assertThat(offsets.overlaps(new SegmentRange(2, first, end))).isFalse();
            boolean present = random.nextBoolean();
            bits.set(first, end, present);
            if (present) {
                offsets.add(range);
            } else {
                offsets.remove(range);
            }
            assertThat(offsets.size()).isEqualTo(bits.cardinality());
        }
    }
}

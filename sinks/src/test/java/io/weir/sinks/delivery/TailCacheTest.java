package io.weir.sinks.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.weir.lake.message.Batch;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TailCacheTest {
    private final TailCache.Tail tail = new TailCache(25_000).newTail();

    private void add(long offset, byte[] array) {
        tail.add(new Batch(0, offset, 1, array, 0, 10));
    }

    private long[] held() {
        return LongStream.range(0, 10)
                .filter(offset -> tail.holding(offset) != null)
                .toArray();
    }

    @Test
    void aSliceCountsForTheWholeArrayThatItKeeps() {
        for (int offset = 0; offset < 5; offset++) {
            add(offset, new byte[10_000]);
        }
        assertThat(held()).containsExactly(3, 4);
    }

    @Test
    void slicesOfOneArrayCountItOnceAndLeaveTogether() {
        byte[] shared = new byte[20_000];
        for (int offset = 0; offset < 4; offset++) {
            add(offset, shared);
        }
        assertThat(held()).containsExactly(0, 1, 2, 3);
        add(4, new byte[10_000]);
        assertThat(held()).containsExactly(4);
    }
}

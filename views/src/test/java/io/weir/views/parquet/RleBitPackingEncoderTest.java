package io.weir.views.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridDecoder;
import org.junit.jupiter.api.Test;

class RleBitPackingEncoderTest {
    @Test
    void parquetJavaReadsBackEveryMixOfRuns() throws IOException {
        Random random = new Random(1);
        for (int round = 0; round < 3000; round++) {
            int width = 1 + random.nextInt(16);
            int[] values = new int[1 + random.nextInt(random.nextBoolean() ? 40 : 3000)];
            int longest = new int[] {1, 10, 20, 400}[random.nextInt(4)];
            for (int at = 0, end; at < values.length; at = end) {
                end = Math.min(values.length, at + 1 + random.nextInt(longest));
                Arrays.fill(values, at, end, random.nextInt(1 << width));
            }
            int from = random.nextInt(values.length);
            GrowableBuffer out = new GrowableBuffer();

            RleBitPackingEncoder.write(values, from, values.length, width, out);

            ByteArrayInputStream in = new ByteArrayInputStream(out.copy());
            RunLengthBitPackingHybridDecoder decoder = new RunLengthBitPackingHybridDecoder(width, in);
            int[] read = values.clone();
            for (int at = from; at < values.length; at++) {
                read[at] = decoder.readInt();
            }
            assertThat(read).as("round %d", round).isEqualTo(values);
            assertThat(in.available()).isZero();
        }
    }

    @Test
    void aRunTakesAFewBytes() {
        GrowableBuffer out = new GrowableBuffer();
        RleBitPackingEncoder.write(new int[100_000], 0, 100_000, 9, out);
        assertThat(out.size()).isEqualTo(5);
    }
}

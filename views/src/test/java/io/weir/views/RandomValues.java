package io.weir.views;

import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Values that are often at the edge of their type. */
record RandomValues(Random random) {
    long wide() {
        return pick(
                0L, -1L, Long.MIN_VALUE, Long.MAX_VALUE, random.nextLong(), random.nextLong() >> random.nextInt(64));
    }

    int narrow() {
        return pick(0, -1, Integer.MIN_VALUE, Integer.MAX_VALUE, random.nextInt(), random.nextInt(300));
    }

    double real() {
        return pick(
                0.0,
                Double.NaN,
                Double.NEGATIVE_INFINITY,
                Double.MIN_VALUE,
                Double.MAX_VALUE,
                Double.longBitsToDouble(random.nextLong()),
                random.nextGaussian());
    }

    float single() {
        return pick(
                0f,
                Float.NaN,
                Float.POSITIVE_INFINITY,
                Float.MIN_VALUE,
                Float.MAX_VALUE,
                Float.intBitsToFloat(random.nextInt()),
                random.nextFloat());
    }

    String text() {
        return IntStream.range(0, random.nextInt(5))
                .mapToObj(each -> pick("a", "\"", "\\", "\n", "\u0001", "é", "傘", "😀", " ", "null", "12"))
                .collect(Collectors.joining());
    }

    byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** In the years 1 to 9999. */
    long micros() {
        return random.nextLong(-62_135_596_800_000_000L, 253_402_300_799_000_000L);
    }

    @SafeVarargs
    final <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}

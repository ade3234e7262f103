package io.weir.lake.metrics;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Counts durations in fixed buckets. Safe for many threads. */
public final class Histogram {
    /** The upper bound of each bucket but the last, which has none. */
    private static final long[] BOUNDS_MICROS = {
        500,
        1_000,
        2_500,
        5_000,
        10_000,
        25_000,
        50_000,
        100_000,
        250_000,
        500_000,
        1_000_000,
        2_500_000,
        10_000_000,
        60_000_000
    };

    private final long[] counts = new long[BOUNDS_MICROS.length + 1];
    private long sumMicros;

    /** A negative duration, which a clock that was set back can give, counts as zero. */
    public synchronized void record(long micros) {
        int found = Arrays.binarySearch(BOUNDS_MICROS, micros);
        counts[found < 0 ? -found - 1 : found]++;
        sumMicros += Math.max(0, micros);
    }

    /** Records the time since a reading of {@link System#nanoTime}. */
    public void recordSince(long startNanos) {
        record((System.nanoTime() - startNanos) / 1000);
    }

    public synchronized Snapshot snapshot() {
        return new Snapshot(Arrays.stream(counts).boxed().toList(), sumMicros);
    }

    /** @param counts of each bucket alone */
    public record Snapshot(List<Long> counts, long sumMicros) {
        /** As Prometheus has a histogram: cumulative buckets, a sum and a count. */
        public List<MetricSample> samples(String name, String topic) {
            List<MetricSample> samples = new ArrayList<>();
            long total = 0;
            for (int bucket = 0; bucket < counts.size(); bucket++) {
                total += counts.get(bucket);
                String bound = bucket < BOUNDS_MICROS.length ? MetricSample.text(BOUNDS_MICROS[bucket] / 1e6) : "+Inf";
                samples.add(new MetricSample(name + "_bucket", List.of("topic", topic, "le", bound), total));
            }
            samples.add(new MetricSample(name + "_sum", List.of("topic", topic), sumMicros / 1e6));
            samples.add(new MetricSample(name + "_count", List.of("topic", topic), (double) total));
            return samples;
        }
    }
}

package io.weir.lake.metrics;

import io.prometheus.metrics.config.PrometheusProperties;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBucket;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;

/** Records durations in a Prometheus histogram of its own, in whole microseconds. Safe for many threads. */
public final class DurationRecorder {
    /** The default settings come from the environment, which could then move the bounds that all doors assume. */
    private static final PrometheusProperties SETTINGS =
            PrometheusProperties.builder().build();

    private final Histogram histogram = Histogram.builder(SETTINGS)
            .name("duration_microseconds")
            .classicOnly()
            .classicUpperBounds(DurationCounts.BOUNDS_MICROS.stream()
                    .mapToDouble(bound -> bound)
                    .toArray())
            .withoutExemplars()
            .build();

    /** A negative duration, which a clock that was set back can give, counts as zero. */
    public void record(long micros) {
        histogram.observe((double) Math.max(0, micros));
    }

    /** Records the time since a reading of {@link System#nanoTime}. */
    public void recordSince(long startNanos) {
        record((System.nanoTime() - startNanos) / 1000);
    }

    public DurationCounts snapshot() {
        HistogramDataPointSnapshot point = histogram.collect().getDataPoints().get(0);
        return new DurationCounts(
                point.getClassicBuckets().stream()
                        .map(ClassicHistogramBucket::getCount)
                        .toList(),
                (long) point.getSum());
    }
}

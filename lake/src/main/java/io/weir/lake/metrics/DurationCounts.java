package io.weir.lake.metrics;

import io.prometheus.metrics.model.snapshots.ClassicHistogramBucket;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.ArrayList;
import java.util.List;

/**
 * A histogram of durations at one moment. Doors of different versions exchange it as JSON without its bounds, so
 * those must not change.
 *
 * @param counts of each bucket alone
 */
public record DurationCounts(List<Long> counts, long sumMicros) {
    /** The upper bound of each bucket but the last, which has none. */
    static final List<Integer> BOUNDS_MICROS = List.of(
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
            60_000_000);

    /** In seconds, for Prometheus. */
    public HistogramDataPointSnapshot dataPoint(String topic) {
        ClassicHistogramBuckets.Builder buckets = ClassicHistogramBuckets.builder();
        for (int bucket = 0; bucket < counts.size(); bucket++) {
            buckets.bucket(
                    bucket < BOUNDS_MICROS.size() ? BOUNDS_MICROS.get(bucket) / 1e6 : Double.POSITIVE_INFINITY,
                    counts.get(bucket));
        }
        return HistogramDataPointSnapshot.builder()
                .labels(Labels.of("topic", topic))
                .classicHistogramBuckets(buckets.build())
                .sum(sumMicros / 1e6)
                .build();
    }

    /** The same series for Flink, whose own histograms have no buckets. */
    public List<MetricSample> samples(String name, String topic) {
        HistogramDataPointSnapshot point = dataPoint(topic);
        List<MetricSample> samples = new ArrayList<>();
        long total = 0;
        for (ClassicHistogramBucket bucket : point.getClassicBuckets()) {
            total += bucket.getCount();
            String bound = Double.isFinite(bucket.getUpperBound()) ? MetricSample.text(bucket.getUpperBound()) : "+Inf";
            samples.add(new MetricSample(name + "_bucket", List.of("topic", topic, "le", bound), total));
        }
        samples.add(new MetricSample(name + "_sum", List.of("topic", topic), point.getSum()));
        samples.add(new MetricSample(name + "_count", List.of("topic", topic), total));
        return samples;
    }
}

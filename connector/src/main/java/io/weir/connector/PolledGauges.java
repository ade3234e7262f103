package io.weir.connector;

import io.weir.lake.metrics.MetricSample;
import io.weir.lake.task.RetriedTask;
import io.weir.lake.task.Scheduler;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/**
 * Offers a changing set of series as Flink gauges, with their labels as Flink's variables.
 *
 * <p>Flink's reporters must not be kept waiting, and a job that has none should do no work for them. So at first there
 * is only the gauge {@code weir.series}. Reading any gauge gives the last sample and has a new one taken in the
 * background, which registers the series that it finds.
 */
public final class PolledGauges implements AutoCloseable {
    private static final long MIN_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final MetricGroup root;
    private final Supplier<List<MetricSample>> source;
    private final RetriedTask refresh =
            new RetriedTask("measure the job", Scheduler.threads("weir-metrics"), this::sample);
    private final AtomicLong due = new AtomicLong(System.nanoTime());
    private final Set<Series> registered = new HashSet<>();
    private volatile Map<Series, Double> values = Map.of();

    private PolledGauges(MetricGroup root, Supplier<List<MetricSample>> source) {
        this.root = root;
        this.source = source;
    }

    /** The source may block. It is never called twice at once. */
    public static PolledGauges register(MetricGroup operator, Supplier<List<MetricSample>> source) {
        PolledGauges gauges = new PolledGauges(operator.addGroup("weir"), source);
        gauges.root.gauge("series", (Gauge<Integer>) () -> gauges.poll().size());
        return gauges;
    }

    private Map<Series, Double> poll() {
        long now = System.nanoTime();
        long next = due.get();
        if (now - next >= 0 && due.compareAndSet(next, now + MIN_INTERVAL_NANOS)) {
            refresh.request();
        }
        return values;
    }

    private void sample() {
        Map<Series, Double> sampled = new HashMap<>();
        source.get().forEach(sample -> sampled.put(new Series(sample.name(), sample.labels()), sample.value()));
        values = sampled;
        for (Series series : sampled.keySet()) {
            if (registered.add(series)) {
                MetricGroup group = root;
                for (int label = 0; label < series.labels().size(); label += 2) {
                    group = group.addGroup(
                            series.labels().get(label), series.labels().get(label + 1));
                }
                // Flink cannot take a gauge away, so one whose series has gone says that it has no value.
                group.gauge(series.name(), (Gauge<Double>) () -> poll().getOrDefault(series, Double.NaN));
            }
        }
    }

    @Override
    public void close() {
        refresh.close();
    }

    private record Series(String name, List<String> labels) {}
}

package io.weir.server.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricMetadata;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.weir.lake.metrics.DurationCounts;
import io.weir.lake.metrics.MetricSample;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The series that Weir offers to Prometheus and to Flink. docs/monitoring.md lists them. */
final class Metrics {
    static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

    /** No label's value can match, since a quote inside one is escaped and a digit never follows its end. */
    private static final Pattern BUCKET_BOUND = Pattern.compile("(?<=,le=\")\\d[\\d.E-]*");

    private final Map<Family, List<MetricSample>> samples = new EnumMap<>(Family.class);
    private final Map<Family, Map<String, DurationCounts>> histograms = new EnumMap<>(Family.class);

    Metrics(StatusCollector.Observation observation, Map<String, DurationCounts> commitTimes) {
        StatusReport report = observation.report();
        add(Family.LAKE_UP, List.of(), report.problems().isEmpty() ? 1 : 0);
        add(Family.COMMIT_INTERVAL_SECONDS, List.of(), report.commitIntervalSeconds());
        report.topics().forEach(topic -> add(topic, observation.ownerStatuses().get(topic.name())));
        commitTimes.forEach((topic, times) -> add(Family.COMMIT_SECONDS, topic, times));
    }

    private void add(StatusReport.Topic topic, @Nullable OwnerStatus ownerStatus) {
        List<String> labels = List.of("topic", topic.name());
        for (StatusReport.Kind kind : StatusReport.Kind.values()) {
            boolean present = topic.problems().stream().anyMatch(problem -> problem.kind() == kind);
            add(Family.TOPIC_PROBLEM, with(labels, "kind", kind.label()), present ? 1 : 0);
        }
        if (ownerStatus != null) {
            add(Family.MESSAGES_TOTAL, labels, ownerStatus.head().messages());
            add(Family.LOG_BYTES_TOTAL, labels, ownerStatus.head().bytes());
            add(Family.ACK_SECONDS, topic.name(), ownerStatus.acks());
            add(Family.DELIVERY_SECONDS, topic.name(), ownerStatus.deliveries());
        }
        add(Family.COMPLETE_UNTIL_SECONDS, labels, seconds(topic.completeUntil()));
        add(Family.UNCOMMITTED_MESSAGES, labels, topic.uncommitted().messages());
        add(Family.UNCOMMITTED_BYTES, labels, topic.uncommitted().bytes());
        add(Family.OLDEST_UNCOMMITTED_SECONDS, labels, topic.uncommitted().oldestSeconds());
        for (StatusReport.Group group : topic.groups()) {
            List<String> named = with(labels, "group", group.name());
            add(
                    Family.GROUP_LAG_MESSAGES,
                    group.protocol() == null ? named : with(named, "protocol", group.protocol()),
                    group.lag());
        }
        StatusReport.Committed committed = topic.committed();
        if (committed != null) {
            add(Family.COMMITS_TOTAL, labels, committed.commit());
            add(
                    Family.COMMITTED_MESSAGES_TOTAL,
                    labels,
                    committed.nextOffsets().stream().mapToLong(Long::longValue).sum());
            // Counts that are still catching up would look like a counter's reset, and then like a burst.
            if (committed.counted() == committed.commit()) {
                topic.views().forEach(view -> add(view, labels));
                topic.tables().forEach(table -> add(table, with(labels, "table", table.name())));
            }
        }
    }

    private void add(StatusReport.Files table, List<String> labels) {
        add(Family.TABLE_FILES, labels, table.files());
        add(Family.TABLE_BYTES, labels, table.bytes());
        add(Family.TABLE_MEAN_FILE_BYTES, labels, table.meanBytes());
        add(Family.TABLE_REPLACED_BYTES, labels, table.replacedBytes());
        add(Family.COMPACTION_BACKLOG_FILES, labels, table.backlog());
    }

    private void add(StatusReport.View view, List<String> topic) {
        List<String> labels = with(with(topic, "view", view.name()), "version", Integer.toString(view.version()));
        add(Family.VIEW_MESSAGES_TOTAL, with(labels, "outcome", "kept"), view.kept());
        add(Family.VIEW_MESSAGES_TOTAL, with(labels, "outcome", "filtered"), view.filtered());
        add(Family.VIEW_MESSAGES_TOTAL, with(labels, "outcome", "rejected"), view.rejected());
        add(Family.VIEW_FAILED_MESSAGES, labels, view.failed());
        add(Family.VIEW_MISSING_MESSAGES, labels, view.missing());
        add(Family.VIEW_COMPLETE_UNTIL_SECONDS, labels, seconds(view.completeUntil()));
        add(Family.VIEW_EVENT_COMPLETE_UNTIL_SECONDS, labels, seconds(view.eventCompleteUntil()));
        add(Family.VIEW_LATE_ROWS_TOTAL, labels, view.late());
        StatusReport.Keyed keyed = view.unique();
        if (keyed != null) {
            add(Family.UNIQUE_SUPERSEDED_ROWS, labels, keyed.superseded());
            add(Family.UNIQUE_BEHIND_MESSAGES, labels, keyed.behind());
            add(
                    Family.UNIQUE_INDEX_KEYS,
                    labels,
                    keyed.index() == null ? null : keyed.index().keys());
            add(
                    Family.UNIQUE_INDEX_BYTES,
                    labels,
                    keyed.index() == null ? null : keyed.index().bytes());
        }
    }

    /** Cut to milliseconds, which a double holds without rounding up. */
    private static @Nullable Double seconds(@Nullable Instant time) {
        return time == null ? null : time.toEpochMilli() / 1000.0;
    }

    private void add(Family family, List<String> labels, @Nullable Number value) {
        if (value != null) {
            samples.computeIfAbsent(family, key -> new ArrayList<>())
                    .add(new MetricSample(family.label(), labels, value.doubleValue()));
        }
    }

    private void add(Family family, String topic, DurationCounts times) {
        histograms.computeIfAbsent(family, key -> new TreeMap<>()).put(topic, times);
    }

    private static List<String> with(List<String> labels, String name, String value) {
        return Stream.concat(labels.stream(), Stream.of(name, value)).toList();
    }

    /** For Flink, whose names depend on the order of the labels. */
    List<MetricSample> samples() {
        List<MetricSample> all = new ArrayList<>();
        samples.values().forEach(all::addAll);
        histograms.forEach(
                (family, topics) -> topics.forEach((topic, times) -> all.addAll(times.samples(family.label(), topic))));
        return all;
    }

    String text() {
        List<MetricSnapshot> families = new ArrayList<>();
        samples.forEach(
                (family, series) -> families.add(family.isCounter() ? counter(family, series) : gauge(family, series)));
        histograms.forEach((family, topics) -> families.add(histogram(family, topics)));
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(text, new MetricSnapshots(families));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // The library writes the bounds 0.0005 and 1 as 5.0E-4 and 1.0, which to Prometheus 2 are other series.
        return BUCKET_BOUND
                .matcher(text.toString(UTF_8))
                .replaceAll(bound -> MetricSample.text(Double.parseDouble(bound.group())));
    }

    private static MetricSnapshot counter(Family family, List<MetricSample> series) {
        return new CounterSnapshot(
                family.metadata(),
                series.stream()
                        .map(sample -> CounterSnapshot.CounterDataPointSnapshot.builder()
                                .labels(labels(sample))
                                .value(sample.value())
                                .build())
                        .toList());
    }

    private static MetricSnapshot gauge(Family family, List<MetricSample> series) {
        return new GaugeSnapshot(
                family.metadata(),
                series.stream()
                        .map(sample -> new GaugeSnapshot.GaugeDataPointSnapshot(sample.value(), labels(sample), null))
                        .toList());
    }

    private static MetricSnapshot histogram(Family family, Map<String, DurationCounts> topics) {
        return new HistogramSnapshot(
                family.metadata(),
                topics.entrySet().stream()
                        .map(topic -> topic.getValue().dataPoint(topic.getKey()))
                        .toList());
    }

    private static Labels labels(MetricSample sample) {
        return Labels.of(sample.labels().toArray(String[]::new));
    }

    private enum Family {
        LAKE_UP("1 if this door can read the lake."),
        COMMIT_INTERVAL_SECONDS("The configured commit interval."),
        TOPIC_PROBLEM("1 if the topic has a problem of this kind, which weir status describes."),
        MESSAGES_TOTAL("Messages that the topic has stored."),
        LOG_BYTES_TOTAL("Bytes that the topic has written to its log."),
        COMMITS_TOTAL("Manifests of the topic."),
        COMMITTED_MESSAGES_TOTAL("Messages that are in a manifest."),
        UNCOMMITTED_MESSAGES("Messages that are stored and in no manifest yet."),
        UNCOMMITTED_BYTES("Bytes of log that no manifest covers yet."),
        OLDEST_UNCOMMITTED_SECONDS("The age of the oldest message that is in no manifest, or 0."),
        VIEW_MESSAGES_TOTAL("Committed messages that the view kept, filtered or rejected."),
        VIEW_FAILED_MESSAGES("Messages of segments on which the view failed, until they are backfilled."),
        VIEW_MISSING_MESSAGES("Committed messages in the view's gaps, because it failed or came later."),
        COMPLETE_UNTIL_SECONDS("Every message that was ingested before this Unix time is committed."),
        VIEW_COMPLETE_UNTIL_SECONDS("Every message that was ingested before this Unix time is in the view."),
        VIEW_EVENT_COMPLETE_UNTIL_SECONDS("The same by the view's event time, which is less by its lateness."),
        VIEW_LATE_ROWS_TOTAL("Rows that were ingested longer after their event time than the lateness allows."),
        UNIQUE_SUPERSEDED_ROWS("Rows of the view that its keyed table has left out."),
        UNIQUE_BEHIND_MESSAGES("Committed messages whose rows the keyed table has not taken in yet."),
        UNIQUE_INDEX_KEYS("Keys in the keyed table's index."),
        UNIQUE_INDEX_BYTES("Bytes of that index, on the owner's local disk."),
        TABLE_FILES("Files that a query of the whole table reads."),
        TABLE_BYTES("Bytes of those files."),
        TABLE_MEAN_FILE_BYTES("The mean size of those files."),
        TABLE_REPLACED_BYTES("Bytes of files that are kept though merged files have their rows."),
        COMPACTION_BACKLOG_FILES("Files of the table that are due to be merged."),
        GROUP_LAG_MESSAGES("Messages that the group has not acknowledged."),
        ACK_SECONDS("For each published batch, the time from getting its offsets to being durable."),
        DELIVERY_SECONDS("For each batch sent to a subscriber, the age of its first new message."),
        COMMIT_SECONDS("The time from the start of a commit to its manifest and the trimming of the log.");

        private static final String COUNTER_SUFFIX = "_total";

        private final String help;

        Family(String help) {
            this.help = help;
        }

        String label() {
            return name().toLowerCase(Locale.ROOT);
        }

        boolean isCounter() {
            return label().endsWith(COUNTER_SUFFIX);
        }

        /** The library adds a counter's suffix itself. */
        MetricMetadata metadata() {
            return new MetricMetadata("weir_" + label().replace(COUNTER_SUFFIX, ""), help);
        }
    }
}

package io.weir.server.status;

import io.weir.lake.metrics.MetricSample;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The series that Weir offers, and Prometheus's text form of them. docs/monitoring.md lists them. */
final class Metrics {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final Map<Family, List<MetricSample>> samples = new EnumMap<>(Family.class);

    Metrics(StatusCollector.Observation observation, List<MetricSample> commitTimes) {
        StatusReport report = observation.report();
        add(Family.LAKE_UP, List.of(), report.problems().isEmpty() ? 1 : 0);
        add(Family.COMMIT_INTERVAL_SECONDS, List.of(), report.commitIntervalSeconds());
        report.topics().forEach(topic -> add(topic, observation.ownerStatuses().get(topic.name())));
        of(Family.COMMIT_SECONDS).addAll(commitTimes);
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
            of(Family.ACK_SECONDS).addAll(ownerStatus.acks().samples(Family.ACK_SECONDS.label(), topic.name()));
            of(Family.DELIVERY_SECONDS)
                    .addAll(ownerStatus.deliveries().samples(Family.DELIVERY_SECONDS.label(), topic.name()));
        }
        add(Family.UNCOMMITTED_MESSAGES, labels, topic.uncommitted().messages());
        add(Family.UNCOMMITTED_BYTES, labels, topic.uncommitted().bytes());
        add(Family.OLDEST_UNCOMMITTED_SECONDS, labels, topic.uncommitted().oldestSeconds());
        topic.groups()
                .forEach(group -> add(Family.GROUP_LAG_MESSAGES, with(labels, "group", group.name()), group.lag()));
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
            }
        }
    }

    private void add(StatusReport.View view, List<String> topic) {
        List<String> labels = with(with(topic, "view", view.name()), "version", Integer.toString(view.version()));
        add(Family.VIEW_MESSAGES_TOTAL, with(labels, "outcome", "kept"), view.kept());
        add(Family.VIEW_MESSAGES_TOTAL, with(labels, "outcome", "filtered"), view.filtered());
        add(Family.VIEW_MESSAGES_TOTAL, with(labels, "outcome", "rejected"), view.rejected());
        add(Family.VIEW_FAILED_MESSAGES, labels, view.failed());
        add(Family.VIEW_MISSING_MESSAGES, labels, view.missing());
    }

    private void add(Family family, List<String> labels, @Nullable Number value) {
        if (value != null) {
            of(family).add(new MetricSample(family.label(), labels, value.doubleValue()));
        }
    }

    private List<MetricSample> of(Family family) {
        return samples.computeIfAbsent(family, key -> new ArrayList<>());
    }

    private static List<String> with(List<String> labels, String name, String value) {
        return Stream.concat(labels.stream(), Stream.of(name, value)).toList();
    }

    List<MetricSample> samples() {
        return samples.values().stream().flatMap(List::stream).toList();
    }

    String text() {
        StringBuilder text = new StringBuilder();
        for (Family family : Family.values()) {
            text.append("# HELP weir_" + family.label() + " " + family.help + "\n");
            text.append("# TYPE weir_" + family.label() + " " + family.type + "\n");
            of(family).forEach(sample -> append(sample, text));
        }
        return text.toString();
    }

    private static void append(MetricSample sample, StringBuilder text) {
        text.append("weir_").append(sample.name());
        List<String> labels = sample.labels();
        for (int index = 0; index < labels.size(); index += 2) {
            String value = labels.get(index + 1)
                    .replace("\\", "\\\\")
                    .replace("\"", "\\\"")
                    .replace("\n", "\\n");
            text.append(index == 0 ? '{' : ',')
                    .append(labels.get(index))
                    .append("=\"")
                    .append(value)
                    .append('"');
        }
        text.append(labels.isEmpty() ? " " : "} ")
                .append(MetricSample.text(sample.value()))
                .append('\n');
    }

    private enum Family {
        LAKE_UP("gauge", "1 if this door can read the lake."),
        COMMIT_INTERVAL_SECONDS("gauge", "The configured commit interval."),
        TOPIC_PROBLEM("gauge", "1 if the topic has a problem of this kind, which weir status describes."),
        MESSAGES_TOTAL("counter", "Messages that the topic has stored."),
        LOG_BYTES_TOTAL("counter", "Bytes that the topic has written to its log."),
        COMMITS_TOTAL("counter", "Manifests of the topic."),
        COMMITTED_MESSAGES_TOTAL("counter", "Messages that are in a manifest."),
        UNCOMMITTED_MESSAGES("gauge", "Messages that are stored and in no manifest yet."),
        UNCOMMITTED_BYTES("gauge", "Bytes of log that no manifest covers yet."),
        OLDEST_UNCOMMITTED_SECONDS("gauge", "The age of the oldest message that is in no manifest, or 0."),
        VIEW_MESSAGES_TOTAL("counter", "Committed messages that the view kept, filtered or rejected."),
        VIEW_FAILED_MESSAGES("gauge", "Messages of segments on which the view failed, until they are backfilled."),
        VIEW_MISSING_MESSAGES("gauge", "Committed messages in the view's gaps, because it failed or came later."),
        GROUP_LAG_MESSAGES("gauge", "Messages that the group has not acknowledged."),
        ACK_SECONDS("histogram", "For each published batch, the time from getting its offsets to being durable."),
        DELIVERY_SECONDS("histogram", "For each batch sent to a subscriber, the age of its first new message."),
        COMMIT_SECONDS("histogram", "The time from the start of a commit to its manifest and the trimming of the log.");

        private final String type;
        private final String help;

        Family(String type, String help) {
            this.type = type;
            this.help = help;
        }

        String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}

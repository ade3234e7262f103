package io.weir.server.status;

import io.weir.lake.metrics.BackfillState;
import io.weir.lake.metrics.IndexState;
import io.weir.lake.metrics.MetricSample;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A report for a terminal. */
public final class StatusReportText {
    private static final int MAX_OFFSETS = 16;
    private static final int MAX_GAPS = 4;

    private final List<String> lines = new ArrayList<>();
    private final Instant now;

    private StatusReportText(StatusReport report) {
        now = report.at();
        StatusReport.Addresses door = report.door();
        field("", "lake", report.lake());
        field(
                "",
                "server",
                door == null
                        ? "none answers, so this is from the lake alone"
                        : door.role() + ", grpc " + door.grpc() + ", http " + door.http()
                                + (door.kafka() == null ? "" : ", kafka " + door.kafka()));
        report.problems().forEach(problem -> field("", "PROBLEM", problem.message()));
        if (report.topics().isEmpty() && report.problems().isEmpty()) {
            field("", "topics", "none");
        }
        report.topics().forEach(topic -> topic(topic, !report.problems().isEmpty()));
    }

    public static List<String> lines(StatusReport report) {
        // Names and payloads are other people's text, which must not steer the terminal or forge a line.
        return new StatusReportText(report)
                .lines.stream()
                        .map(line -> line.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?"))
                        .toList();
    }

    private void topic(StatusReport.Topic topic, boolean lakeIsDown) {
        lines.add("");
        lines.add("topic " + topic.name() + (topic.hold() == null ? "" : " (held)"));
        topic.problems().forEach(problem -> field("PROBLEM", problem.message()));
        StatusReport.Live live = topic.live();
        if (live != null) {
            field("owner", live.owner());
            field("rate", decimal(live.messagesPerSecond()) + " messages/s, " + bytes(live.bytesPerSecond()) + "/s");
            field("stored", offsets(live.nextOffsets()));
        }
        StatusReport.Committed committed = topic.committed();
        if (committed == null) {
            return;
        }
        if (lakeIsDown || topic.problems().stream().anyMatch(problem -> problem.kind() == StatusReport.Kind.LAKE)) {
            field("last read", ago(committed.readAt()) + "; what follows is from then");
        }
        Instant at = committed.at();
        field(
                "committed",
                at == null
                        ? "nothing yet"
                        : offsets(committed.nextOffsets()) + ", commit " + committed.commit() + ", " + ago(at));
        field("uncommitted", uncommitted(topic.uncommitted()));
        if (topic.completeUntil() != null) {
            field("complete", "until " + topic.completeUntil());
        }
        if (committed.counted() < committed.commit()) {
            field("counting", "views are counted up to commit " + committed.counted() + " so far");
        }
        topic.views().forEach(view -> view(view, topic.completeUntil()));
        topic.tables().forEach(this::table);
        topic.groups()
                .forEach(group -> field(
                        "group",
                        group.name() + (group.protocol() == null ? "" : " (" + group.protocol() + ")") + ": lag "
                                + group.lag()));
    }

    private static String uncommitted(StatusReport.Uncommitted uncommitted) {
        String age =
                "the oldest from " + duration(Objects.requireNonNullElse(uncommitted.oldestSeconds(), 0.0)) + " ago";
        Long messages = uncommitted.messages();
        if (messages == null) {
            return "some, " + age;
        }
        return messages == 0
                ? "none"
                : messages(messages) + ", "
                        + bytes(Objects.requireNonNullElse(uncommitted.bytes(), 0L)
                                .doubleValue()) + ", " + age;
    }

    private void view(StatusReport.View view, @Nullable Instant topicComplete) {
        field(
                "view",
                view.name() + " v" + view.version() + ": " + view.kept() + " kept, " + view.filtered() + " filtered, "
                        + view.rejected() + " rejected, " + view.failed() + " failed"
                        + (view.incoming() == null ? "" : "; it gets the name once it is filled"));
        if (view.completeUntil() != null && !view.completeUntil().equals(topicComplete)) {
            field("  complete", "until " + view.completeUntil());
        }
        if (view.eventCompleteUntil() != null) {
            field(
                    "  event time",
                    "complete until " + view.eventCompleteUntil() + ", " + view.late() + " rows came late");
        }
        Optional.ofNullable(view.unique()).ifPresent(this::keyed);
        BackfillState backfill = view.backfill();
        if (backfill != null && backfill.failure() == null) {
            field(
                    "  backfill",
                    backfill.read() + " of " + messages(backfill.total())
                            + (backfill.secondsLeft() == null
                                    ? ""
                                    : ", about "
                                            + duration(backfill.secondsLeft().doubleValue()) + " left"));
        }
        if (view.missing() > 0) {
            field(
                    "  gaps",
                    messages(view.missing()) + ": "
                            + view.gaps().stream()
                                    .limit(MAX_GAPS)
                                    .map(gap -> gap.partition() + ":" + gap.firstOffset() + "-" + gap.lastOffset())
                                    .collect(Collectors.joining(", "))
                            + (view.gaps().size() > MAX_GAPS ? ", ..." : ""));
        }
        for (StatusReport.RejectCause cause : view.rejectCauses()) {
            field(
                    "  lately",
                    cause.count() + " rejected" + (cause.column() == null ? "" : ", column " + cause.column())
                            + (cause.reason() == null ? "" : ": " + cause.reason()));
        }
        for (StatusReport.Reject reject : view.rejects()) {
            field(
                    "  reject",
                    reject.partition() + ":" + reject.offset() + ", " + ago(reject.ingestedAt())
                            + (reject.column() == null ? "" : ", column " + reject.column())
                            + (reject.reason() == null ? "" : ": " + reject.reason()));
        }
    }

    private void keyed(StatusReport.Keyed table) {
        field(
                "  unique",
                table.superseded() + " rows superseded"
                        + (table.behind() == 0 ? "" : "; " + messages(table.behind()) + " behind"));
        IndexState index = table.index();
        if (index != null) {
            field(
                    "  index",
                    index.keys() + " keys in " + bytes((double) index.bytes())
                            + (index.rebuildRows() == null
                                    ? ""
                                    : "; rebuilding, " + index.rebuildRead() + " of " + index.rebuildRows()
                                            + " rows read"));
        }
    }

    private void table(StatusReport.Files table) {
        Long backlog = table.backlog();
        field(
                "files",
                table.name() + ": " + table.files() + " live"
                        + (table.bytes() == 0 ? "" : ", " + bytes((double) table.meanBytes()) + " on average")
                        + (backlog == null || backlog == 0 ? "" : ", " + backlog + " due to be merged")
                        + (table.replacedFiles() == 0
                                ? ""
                                : "; " + table.replacedFiles() + " replaced files keep "
                                        + bytes((double) table.replacedBytes())));
    }

    private void field(String name, String value) {
        field("  ", name, value);
    }

    private void field(String indent, String name, String value) {
        lines.add(String.format(Locale.ROOT, "%-15s%s", indent + name, value));
    }

    private static String offsets(List<Long> next) {
        String total = messages(next.stream().mapToLong(Long::longValue).sum());
        return next.size() > MAX_OFFSETS
                ? total + " in " + next.size() + " partitions"
                : total + " (next offsets " + next.stream().map(String::valueOf).collect(Collectors.joining(" ")) + ")";
    }

    static String messages(long count) {
        return count + (count == 1 ? " message" : " messages");
    }

    private String ago(Instant time) {
        return duration(Math.max(0, Duration.between(time, now).toMillis()) / 1000.0) + " ago";
    }

    static String duration(double seconds) {
        if (seconds < 120) {
            return decimal(seconds) + " s";
        }
        if (seconds < 7200) {
            return Math.round(seconds / 60) + " min";
        }
        return seconds < 172_800 ? Math.round(seconds / 3600) + " h" : Math.round(seconds / 86_400) + " days";
    }

    private static String bytes(double count) {
        List<String> units = List.of("B", "KiB", "MiB", "GiB");
        int unit = 0;
        double scaled = count;
        for (; scaled >= 1024 && unit < units.size() - 1; unit++) {
            scaled /= 1024;
        }
        return decimal(scaled) + " " + units.get(unit);
    }

    private static String decimal(double value) {
        return MetricSample.text(value < 10 ? Math.rint(value * 10) / 10 : Math.rint(value));
    }
}

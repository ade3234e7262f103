package io.weir.server.status;

import io.weir.lake.decision.Hold;
import io.weir.lake.group.GroupState;
import io.weir.lake.log.LogMark;
import io.weir.server.status.Report.Kind;
import io.weir.server.status.Report.Problem;
import io.weir.views.type.Table;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that has been found out about one topic for one report, and what it means. */
final class Findings {
    private static final int MAX_GAPS = 20;
    private static final Duration COMMIT_GRACE = Duration.ofSeconds(30);

    final String topic;
    final List<Problem> failures = new ArrayList<>();

    @Nullable
    Pulse pulse;

    TopicWatch.@Nullable Reading reading;
    Map<String, List<Report.Reject>> rejects = Map.of();

    Findings(String topic) {
        this.topic = topic;
    }

    /** {@code readable} is whether the caller may see what messages hold. */
    Report.Topic report(Instant now, StatusSettings settings, boolean readable) {
        TopicWatch.Reading lake = reading;
        Report.Uncommitted uncommitted = uncommitted(now);
        List<Report.View> views = lake == null
                ? List.of()
                : lake.views().stream()
                        .map(view -> view(view, lake.totals(), readable))
                        .toList();
        Hold hold = lake == null ? null : lake.hold();
        return new Report.Topic(
                topic,
                problems(settings, uncommitted, hold, views),
                pulse == null ? null : pulse.live(),
                lake == null
                        ? null
                        : new Report.Committed(
                                lake.decision().commit(),
                                lake.committedAt(),
                                lake.decision().nextOffsets(),
                                Math.min(lake.totals().commit(), lake.decision().commit()),
                                lake.at()),
                uncommitted,
                hold == null ? null : new Report.Held(hold.view(), hold.partition(), hold.offset(), hold.cause()),
                views,
                lake == null
                        ? List.of()
                        : lake.groups().stream()
                                .map(group -> group(group, lake))
                                .toList());
    }

    private Report.Uncommitted uncommitted(Instant now) {
        if (reading == null) {
            return new Report.Uncommitted(null, null, null);
        }
        Instant oldest = reading.oldest();
        double age =
                oldest == null ? 0 : Math.max(0, Duration.between(oldest, now).toMillis()) / 1000.0;
        if (pulse == null) {
            return oldest == null ? new Report.Uncommitted(0L, 0L, age) : new Report.Uncommitted(null, null, age);
        }
        LogMark committed = reading.decision().mark();
        // The owner is asked first, so a commit may have passed what it said.
        return new Report.Uncommitted(
                Math.max(0, pulse.head().messages() - committed.messages()),
                Math.max(0, pulse.head().bytes() - committed.bytes()),
                age);
    }

    private Report.View view(Table table, Totals totals, boolean readable) {
        Totals.View view = totals.view(table.view(), table.version());
        Ranges gaps = totals.gaps(view);
        Report.Failure failure = view.failure();
        return new Report.View(
                table.view(),
                table.version(),
                view.kept(),
                view.filtered(),
                view.rejected(),
                view.failed().messages(),
                gaps.messages(),
                gaps.runs().stream().limit(MAX_GAPS).toList(),
                readable || failure == null ? failure : new Report.Failure(failure.partition(), failure.offset(), null),
                rejects.getOrDefault(table.view(), List.of()).stream()
                        .map(reject -> readable ? reject : withoutContent(reject))
                        .toList());
    }

    private static Report.Reject withoutContent(Report.Reject reject) {
        return new Report.Reject(
                reject.partition(),
                reject.offset(),
                reject.ingestedAt(),
                reject.column(),
                null,
                null,
                reject.payloadBytes());
    }

    private Report.Group group(GroupState group, TopicWatch.Reading lake) {
        List<Long> ends =
                pulse == null ? lake.decision().nextOffsets() : pulse.live().nextOffsets();
        long lag = 0;
        for (int partition = 0; partition < ends.size(); partition++) {
            GroupState.Progress progress = group.partitions().get(partition);
            long end = ends.get(partition);
            lag += Math.max(0, end - progress.position());
            for (GroupState.Run run : progress.acknowledged()) {
                lag -= Math.max(0, Math.min(end, run.last() + 1) - run.first());
            }
        }
        return new Report.Group(group.name(), group.positions(), lag);
    }

    private List<Problem> problems(
            StatusSettings settings, Report.Uncommitted uncommitted, @Nullable Hold hold, List<Report.View> views) {
        List<Problem> problems = new ArrayList<>(failures);
        if (reading != null && reading.countFailure() != null) {
            problems.add(new Problem(Kind.LAKE, "cannot count the views: " + reading.countFailure()));
        }
        if (pulse != null && pulse.logTrouble() != null) {
            problems.add(new Problem(Kind.LOG, pulse.logTrouble()));
        }
        if (uncommitted.bytes() != null
                && uncommitted.bytes() >= settings.limits().logBytes()) {
            problems.add(new Problem(
                    Kind.LOG,
                    "the uncommitted log has reached limits.log, so publishers are refused until the next commit"));
        }
        Duration overdue = settings.commitInterval().multipliedBy(3).plus(COMMIT_GRACE);
        Double age = uncommitted.oldestSeconds();
        if (hold != null) {
            problems.add(new Problem(Kind.HOLD, hold.describe(topic)));
        } else if (pulse != null && pulse.commitFailure() != null && (age == null || age > 0)) {
            problems.add(new Problem(Kind.COMMIT, "cannot commit: " + pulse.commitFailure()));
        } else if (age != null && age > overdue.toSeconds()) {
            problems.add(new Problem(
                    Kind.COMMIT,
                    "a message has waited " + ReportText.duration(age)
                            + " for its commit; the job is stopped, restarting or behind"));
        }
        views.stream().filter(view -> view.missing() > 0).map(this::gapProblem).forEach(problems::add);
        return problems;
    }

    private Problem gapProblem(Report.View view) {
        Report.Failure failure = view.failure();
        String why = failure == null
                ? " from before version " + view.version() + " was declared"
                : "; it last failed at partition " + failure.partition() + ", offset " + failure.offset()
                        + (failure.cause() == null ? "" : ": " + failure.cause());
        return new Problem(Kind.VIEW, "view " + view.name() + " lacks " + ReportText.messages(view.missing()) + why);
    }
}

package io.weir.server.status;

import io.weir.lake.decision.Hold;
import io.weir.lake.group.GroupState;
import io.weir.lake.group.KafkaGroupState;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.inventory.ViewTotals;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.metrics.BackfillState;
import io.weir.lake.metrics.IndexState;
import io.weir.server.status.StatusReport.Kind;
import io.weir.server.status.StatusReport.Problem;
import io.weir.upkeep.complete.Completeness;
import io.weir.views.type.Table;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that has been found out about one topic for one report, and what it means. */
final class TopicDiagnosis {
    private static final int MAX_GAPS = 20;
    private static final Duration COMMIT_GRACE = Duration.ofSeconds(30);

    final String topic;
    final List<Problem> failures = new ArrayList<>();

    @Nullable
    OwnerStatus ownerStatus;

    TopicStatusReader.@Nullable Reading reading;
    List<KafkaGroupState> kafkaGroups = List.of();
    RejectSamples.OfViews rejects = RejectSamples.OfViews.NONE;

    TopicDiagnosis(String topic) {
        this.topic = topic;
    }

    /** {@code readable} is whether the caller may see what messages hold. */
    StatusReport.Topic report(Instant now, StatusSettings settings, boolean readable) {
        TopicStatusReader.Reading lake = reading;
        StatusReport.Uncommitted uncommitted = uncommitted(now);
        List<StatusReport.View> views = lake == null
                ? List.of()
                : lake.views().stream().map(view -> view(view, lake, readable)).toList();
        Hold hold = lake == null ? null : lake.hold();
        return new StatusReport.Topic(
                topic,
                problems(settings, uncommitted, hold, views),
                ownerStatus == null ? null : ownerStatus.live(),
                lake == null
                        ? null
                        : new StatusReport.Committed(
                                lake.decision().commit(),
                                lake.committedAt(),
                                lake.decision().nextOffsets(),
                                Math.min(lake.totals().commit(), lake.decision().commit()),
                                lake.at()),
                uncommitted,
                completeness().map(Completeness::until).orElse(null),
                hold == null ? null : new StatusReport.Held(hold.view(), hold.partition(), hold.offset(), hold.cause()),
                views,
                lake == null
                        ? List.of()
                        : Stream.concat(
                                        lake.groups().stream().map(group -> group(group, lake)),
                                        kafkaGroups.stream().flatMap(group -> group(group, lake).stream()))
                                .toList(),
                lake == null
                        ? List.of()
                        : lake.tables().stream().map(this::withBacklog).toList());
    }

    private StatusReport.Files withBacklog(StatusReport.Files table) {
        Map<String, Long> backlog = ownerStatus == null ? null : ownerStatus.compactionBacklog();
        return backlog == null ? table : table.withBacklog(backlog.getOrDefault(table.name(), 0L));
    }

    private StatusReport.Uncommitted uncommitted(Instant now) {
        if (reading == null) {
            return new StatusReport.Uncommitted(null, null, null);
        }
        Instant oldest = reading.oldest();
        double age =
                oldest == null ? 0 : Math.max(0, Duration.between(oldest, now).toMillis()) / 1000.0;
        if (ownerStatus == null) {
            return oldest == null
                    ? new StatusReport.Uncommitted(0L, 0L, age)
                    : new StatusReport.Uncommitted(null, null, age);
        }
        LogMark committed = reading.decision().mark();
        // The owner is asked first, so a commit may have passed what it said.
        return new StatusReport.Uncommitted(
                Math.max(0, ownerStatus.head().messages() - committed.messages()),
                Math.max(0, ownerStatus.head().bytes() - committed.bytes()),
                age);
    }

    private Optional<Completeness> completeness() {
        return Optional.ofNullable(ownerStatus).map(OwnerStatus::completeness);
    }

    private StatusReport.View view(Table table, TopicStatusReader.Reading lake, boolean readable) {
        TopicTotals totals = lake.totals();
        String folder = Layout.viewFolder(table.view(), table.version());
        RejectSamples.Sample sample = rejects.of(folder, totals);
        Optional<Completeness.OfView> complete = completeness().flatMap(all -> all.of(table.view(), table.version()));
        boolean incoming = lake.views().stream()
                .anyMatch(other -> other.view().equals(table.view()) && other.version() < table.version());
        ViewTotals view = totals.view(table.view(), table.version());
        OffsetSet gaps = totals.gaps(table.view(), table.version());
        ViewTotals.LastFailure failure = view.failure();
        return new StatusReport.View(
                table.view(),
                table.version(),
                view.kept(),
                view.filtered(),
                view.rejected(),
                OffsetSet.of(view.failed()).size(),
                gaps.size(),
                gaps.runs().stream().limit(MAX_GAPS).toList(),
                failure == null
                        ? null
                        : new StatusReport.Failure(
                                failure.partition(), failure.offset(), readable ? failure.cause() : null),
                sample.latest().stream()
                        .map(reject -> readable ? reject : withoutContent(reject))
                        .toList(),
                sample.causes().stream()
                        .map(cause ->
                                readable ? cause : new StatusReport.RejectCause(cause.column(), null, cause.count()))
                        .toList(),
                incoming ? true : null,
                Optional.ofNullable(ownerStatus)
                        .map(OwnerStatus::backfills)
                        .map(backfills -> backfills.get(folder))
                        .map(state -> readable || state.failure() == null
                                ? state
                                : new BackfillState(
                                        state.total(), state.read(), null, "a message that this token may not read"))
                        .orElse(null),
                complete.map(Completeness.OfView::until).orElse(null),
                complete.map(Completeness.OfView::eventUntil).orElse(null),
                table.eventTime() == null ? null : view.late(),
                table.unique() == null
                        ? null
                        : new StatusReport.Keyed(
                                totals.unique(table.view(), table.version()).superseded(),
                                totals.undeduplicated(table.view(), table.version())
                                        .size(),
                                Optional.ofNullable(ownerStatus)
                                        .map(OwnerStatus::indexes)
                                        .map(indexes -> indexes.get(folder))
                                        .orElse(null)));
    }

    private static StatusReport.Reject withoutContent(StatusReport.Reject reject) {
        return new StatusReport.Reject(
                reject.partition(),
                reject.offset(),
                reject.ingestedAt(),
                reject.column(),
                null,
                null,
                reject.payloadBytes());
    }

    private List<Long> ends(TopicStatusReader.Reading lake) {
        return ownerStatus == null
                ? lake.decision().nextOffsets()
                : ownerStatus.live().nextOffsets();
    }

    private Optional<StatusReport.Group> group(KafkaGroupState group, TopicStatusReader.Reading lake) {
        List<Long> ends = ends(lake);
        return group.in(topic, lake.totals().beganAfter())
                .map(offsets -> new StatusReport.Group(
                        group.name(),
                        offsets.positions(ends.size()),
                        IntStream.range(0, ends.size())
                                .filter(partition -> offsets.position(partition) >= 0)
                                .mapToLong(partition -> Math.max(0, ends.get(partition) - offsets.position(partition)))
                                .sum(),
                        "kafka"));
    }

    private StatusReport.Group group(GroupState group, TopicStatusReader.Reading lake) {
        List<Long> ends = ends(lake);
        long lag = 0;
        for (int partition = 0; partition < ends.size(); partition++) {
            GroupState.Progress progress = group.partitions().get(partition);
            long end = ends.get(partition);
            lag += Math.max(0, end - progress.position());
            for (GroupState.Run run : progress.acknowledged()) {
                lag -= Math.max(0, Math.min(end, run.last() + 1) - run.first());
            }
        }
        return new StatusReport.Group(group.name(), group.positions(), lag, null);
    }

    private List<Problem> problems(
            StatusSettings settings,
            StatusReport.Uncommitted uncommitted,
            @Nullable Hold hold,
            List<StatusReport.View> views) {
        List<Problem> problems = new ArrayList<>(failures);
        if (reading != null && reading.countFailure() != null) {
            problems.add(reading.countFailure());
        }
        if (reading != null) {
            reading.decision()
                    .damage()
                    .forEach(damage -> problems.add(new Problem(Kind.DAMAGE, damage.summary() + "; run weir repair")));
        }
        if (ownerStatus != null && ownerStatus.logTrouble() != null) {
            problems.add(new Problem(Kind.LOG, ownerStatus.logTrouble()));
        }
        if (uncommitted.bytes() != null
                && uncommitted.bytes() >= settings.limits().logBytes()) {
            problems.add(new Problem(
                    Kind.LOG,
                    "the uncommitted log has reached limits.log, so publishers are refused until the next commit"));
        }
        if (ownerStatus != null && ownerStatus.compactionFailure() != null) {
            problems.add(new Problem(Kind.COMPACTION, "cannot compact: " + ownerStatus.compactionFailure()));
        }
        if (ownerStatus != null && ownerStatus.erasureFailure() != null) {
            problems.add(new Problem(Kind.ERASURE, "cannot finish an erasure: " + ownerStatus.erasureFailure()));
        }
        Duration overdue = settings.commitInterval().multipliedBy(3).plus(COMMIT_GRACE);
        Double age = uncommitted.oldestSeconds();
        if (hold != null) {
            problems.add(new Problem(Kind.HOLD, hold.describe(topic)));
        } else if (reading != null && reading.decision().failure() != null) {
            problems.add(new Problem(
                    Kind.COMMIT, "cannot commit: " + reading.decision().failure()));
        } else if (ownerStatus != null && ownerStatus.commitFailure() != null && (age == null || age > 0)) {
            problems.add(new Problem(Kind.COMMIT, "cannot commit: " + ownerStatus.commitFailure()));
        } else if (age != null && age > overdue.toSeconds()) {
            problems.add(new Problem(
                    Kind.COMMIT,
                    "a message has waited " + StatusReportText.duration(age)
                            + " for its commit; the job is stopped, restarting or behind"));
        }
        views.stream()
                .filter(view -> view.missing() > 0 && !isBeingFilled(view))
                .map(this::gapProblem)
                .forEach(problems::add);
        for (StatusReport.View view : views) {
            Optional.ofNullable(view.unique())
                    .map(StatusReport.Keyed::index)
                    .map(IndexState::failure)
                    .ifPresent(cause -> problems.add(
                            new Problem(Kind.VIEW, "cannot update the table of view " + view.name() + ": " + cause)));
        }
        return problems;
    }

    private static boolean isBeingFilled(StatusReport.View view) {
        return view.backfill() == null
                ? view.incoming() != null && view.failure() == null
                : view.backfill().failure() == null;
    }

    private Problem gapProblem(StatusReport.View view) {
        if (view.backfill() != null) {
            return new Problem(
                    Kind.VIEW,
                    "view " + view.name() + " lacks " + StatusReportText.messages(view.missing())
                            + "; the backfill of version " + view.version() + " fails at "
                            + view.backfill().failure());
        }
        StatusReport.Failure failure = view.failure();
        String why = failure == null
                ? " from before version " + view.version() + " was declared; weir backfill fills those that are kept"
                : "; it last failed at partition " + failure.partition() + ", offset " + failure.offset()
                        + (failure.cause() == null ? "" : ": " + failure.cause());
        return new Problem(
                Kind.VIEW, "view " + view.name() + " lacks " + StatusReportText.messages(view.missing()) + why);
    }
}

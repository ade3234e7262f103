package io.weir.upkeep;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.decision.Decisions;
import io.weir.lake.inventory.Summary;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.store.Store;
import io.weir.lake.task.RetriedTask;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.Compaction;
import io.weir.lake.topic.Retention;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.backfill.Backfill;
import io.weir.upkeep.backfill.BackfillJob;
import io.weir.upkeep.compaction.Compactor;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.upkeep.compaction.MergePolicy;
import io.weir.upkeep.history.HistoryTrimmer;
import io.weir.upkeep.history.Summariser;
import io.weir.upkeep.retention.FileRemover;
import io.weir.views.TableFiles;
import io.weir.views.Tables;
import io.weir.views.parquet.RawReader;
import io.weir.views.type.Table;
import io.weir.views.yaml.Spelling;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** The upkeep of one topic, by one owner. Its methods block, and refuse a wrong request with a {@link RefusedException}. */
public final class TopicUpkeep implements AutoCloseable {
    private static final long MESSAGES_PER_COMMIT = 250_000;

    private static final int KEPT_DECISIONS = 100;
    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

    private final Lake lake;
    private final TopicOwner owner;
    private final String topic;
    private final CommitListener listener;
    private final InstantSource clock;
    private final AmendmentCommitter amendments;
    private final FileRemover remover;
    private final Compactor compactor;
    private final Summariser summariser;
    private final Compaction jobCompaction;
    /** Two merges of one topic at once would be safe, but one's work would be thrown away. */
    private final Lock merging = new ReentrantLock(true);

    private final AtomicLong amended = new AtomicLong();
    private final RetriedTask settle;

    /** @param jobCompaction for a topic that has no setting of its own */
    public TopicUpkeep(
            Lake lake,
            TopicOwner owner,
            Compaction jobCompaction,
            CommitListener listener,
            InstantSource clock,
            Scheduler scheduler) {
        this.jobCompaction = jobCompaction;
        this.lake = lake;
        this.owner = owner;
        this.topic = owner.definition().name();
        this.listener = listener;
        this.clock = clock;
        this.settle = new RetriedTask("finish the last commit of topic " + topic, scheduler, this::settleNow);
        this.amendments = new AmendmentCommitter(lake, topic, owner.epoch(), clock, this::announce);
        this.remover = new FileRemover(lake, amendments);
        this.compactor = new Compactor(lake, amendments, clock);
        this.summariser = new Summariser(lake, amendments, Summary.Shape.DEFAULT);
    }

    public TopicOwner owner() {
        return owner;
    }

    /** Between two rounds of {@link #tidy}: a twentieth of the shortest retention, within bounds. */
    Duration pause() {
        Duration share = owner.definition()
                .retentionOrDefault()
                .shortest()
                .map(time -> time.dividedBy(20))
                .orElse(LONGEST_PAUSE);
        return Collections.max(List.of(SHORTEST_PAUSE, Collections.min(List.of(share, LONGEST_PAUSE))));
    }

    /** Applies retention, and empties or deletes old decisions. */
    public void tidy() throws IOException {
        Retention retention = definition().retentionOrDefault();
        summarise(() -> {});
        remover.expire(retention, clock.instant());
        if (retention.history() != null) {
            new HistoryTrimmer(lake, topic).trim(clock.instant().minus(retention.history()), KEPT_DECISIONS);
        }
        lake.decisions(topic).emptyAllBut(KEPT_DECISIONS);
    }

    /** Changes with each commit that this has made or its owner has heard of. */
    long version() {
        return owner.committed().entries() + amended.get();
    }

    /** Writes the summaries that are due, and makes the first merges that are. */
    public Compactor.Round mergeDue(FileMerger.Progress progress) throws IOException {
        if (!compaction().enabled()) {
            summarise(progress);
            return Compactor.Round.NOTHING;
        }
        return merge(false, amendments.last().nextOffsets(), progress);
    }

    /** Merges all that it can of what is committed by now. */
    public Compactor.Round compact(FileMerger.Progress progress) throws IOException {
        List<Long> upTo = amendments.last().nextOffsets();
        Compactor.Round all = merge(true, upTo, progress);
        while (all.hadWork()) {
            all = all.plus(merge(true, upTo, progress));
        }
        return all;
    }

    private Compactor.Round merge(boolean everything, List<Long> upTo, FileMerger.Progress progress)
            throws IOException {
        Retention retention = owner.definition().retentionOrDefault();
        long target = compaction().targetBytes();
        merging.lock();
        try {
            summarise(progress);
            TableFiles tables = new TableFiles(lake.memory()::mergeBytes);
            return compactor.round(
                    kind -> new MergePolicy(target, retention.span(kind), everything), upTo, tables, progress);
        } finally {
            merging.unlock();
        }
    }

    private void summarise(FileMerger.Progress progress) throws IOException {
        do {
            progress.check();
        } while (summariser.writeIfDue(owner.definition().retentionOrDefault(), clock.instant()));
    }

    private Compaction compaction() {
        return Objects.requireNonNullElse(owner.definition().compaction(), jobCompaction);
    }

    /** The version of a view that new messages go to. */
    public int activeVersion(String view) throws IOException, RefusedException {
        List<Table> active = Tables.of(definition()).active();
        return active.stream()
                .filter(table -> table.view().equals(view))
                .findAny()
                .orElseThrow(() -> new RefusedException(
                        RefusedException.Reason.NOT_FOUND,
                        "topic " + topic + " has no view " + view
                                + Spelling.nearest(
                                                view,
                                                active.stream().map(Table::view).toList())
                                        .map(name -> "; did you mean " + name + "?")
                                        .orElse("; declare it, and restart Weir first")))
                .version();
    }

    public Backfill.Result backfill(String view, Backfill.Listener progress) throws IOException, RefusedException {
        int version = activeVersion(view);
        Retention retention = definition().retentionOrDefault();
        try (MemoryBudget.WriterShare memory = lake.memory().joinWriters()) {
            BackfillJob job = new BackfillJob(
                    Tables.withOnly(definition(), view),
                    view,
                    version,
                    new TableFiles(memory::rowBytes),
                    RawReader::new,
                    MESSAGES_PER_COMMIT,
                    Collections.min(
                            List.of(retention.span(Artifact.Kind.VIEW), retention.span(Artifact.Kind.REJECTS))));
            return new Backfill(lake, amendments, job, progress).run();
        }
    }

    public long dropFiles() throws IOException {
        return remover.dropAll();
    }

    /** The definition changes first, so that no query meets half of the table, and nothing can write to it again. */
    public long dropView(String view, int version) throws IOException, RefusedException {
        amendments.last();
        try {
            owner.redefine(lake.topics()
                    .define(
                            topic,
                            stored -> requireNonNull(stored)
                                    .withTables(Tables.of(stored)
                                            .without(view, version)
                                            .toJson())));
        } catch (IllegalArgumentException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, "topic " + topic + ": " + e.getMessage());
        }
        long files = remover.dropView(view, version);
        for (String folder : Layout.icebergTables(topic, view, version)) {
            lake.store()
                    .deleteAll(lake.store().list(folder).stream()
                            .map(Store.Entry::path)
                            .toList());
        }
        return files;
    }

    /** Call after a failure: it may have left a decision unfinished, and an idle topic's committer will not look. */
    public void settle() {
        settle.request();
    }

    private void settleNow() throws IOException {
        Decisions decisions = lake.decisions(topic);
        decisions.finish(decisions.last().orElseThrow());
        listener.committed(topic);
    }

    /** At once, so that Iceberg has a backfill when its command returns. A failure there must not stop the upkeep. */
    private void announce() {
        amended.incrementAndGet();
        try {
            listener.committed(topic);
        } catch (IOException | RuntimeException e) {
            settle();
        }
    }

    private TopicDefinition definition() throws IOException {
        return lake.topics().latest(topic).orElseThrow();
    }

    @Override
    public void close() {
        settle.close();
    }
}

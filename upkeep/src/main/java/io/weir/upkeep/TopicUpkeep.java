package io.weir.upkeep;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.decision.Decisions;
import io.weir.lake.layout.Layout;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.store.Store;
import io.weir.lake.task.RetriedTask;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.Retention;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.backfill.Backfill;
import io.weir.upkeep.backfill.BackfillJob;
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
    private final RetriedTask settle;

    public TopicUpkeep(Lake lake, TopicOwner owner, CommitListener listener, InstantSource clock, Scheduler scheduler) {
        this.lake = lake;
        this.owner = owner;
        this.topic = owner.definition().name();
        this.listener = listener;
        this.clock = clock;
        this.settle = new RetriedTask("finish the last commit of topic " + topic, scheduler, this::settleNow);
        this.amendments = new AmendmentCommitter(lake, topic, owner.epoch(), clock, this::announce);
        this.remover = new FileRemover(lake, amendments);
    }

    public TopicOwner owner() {
        return owner;
    }

    /** Between two rounds of {@link #tidy}: a twentieth of the shortest retention, within bounds. */
    Duration pause() {
        Duration share = retention(owner.definition())
                .shortest()
                .map(time -> time.dividedBy(20))
                .orElse(LONGEST_PAUSE);
        return Collections.max(List.of(SHORTEST_PAUSE, Collections.min(List.of(share, LONGEST_PAUSE))));
    }

    /** Applies retention, and empties old decisions. */
    public void tidy() throws IOException {
        TopicDefinition definition = definition();
        remover.expire(
                retention(definition), clock.instant(), Tables.of(definition).droppedFolders());
        lake.decisions(topic).emptyAllBut(KEPT_DECISIONS);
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
        try (MemoryBudget.WriterShare memory = lake.memory().joinWriters()) {
            BackfillJob job = new BackfillJob(
                    Tables.withOnly(definition(), view),
                    view,
                    version,
                    new TableFiles(memory::rowBytes),
                    RawReader::new,
                    MESSAGES_PER_COMMIT);
            return new Backfill(lake, amendments, job, progress).run();
        }
    }

    public long dropFiles() throws IOException {
        return remover.dropAll(Tables.of(definition()).droppedFolders());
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
        try {
            listener.committed(topic);
        } catch (IOException | RuntimeException e) {
            settle();
        }
    }

    private TopicDefinition definition() throws IOException {
        return lake.topics().latest(topic).orElseThrow();
    }

    private static Retention retention(TopicDefinition definition) {
        return Objects.requireNonNullElse(definition.retention(), Retention.FOR_EVER);
    }

    @Override
    public void close() {
        settle.close();
    }
}

package io.weir.upkeep;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.decision.Decisions;
import io.weir.lake.inventory.Summary;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.task.RetriedTask;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.Compaction;
import io.weir.lake.topic.Retention;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.backfill.Backfill;
import io.weir.upkeep.backfill.TopicBackfills;
import io.weir.upkeep.compaction.Compactor;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.upkeep.compaction.MergePolicy;
import io.weir.upkeep.complete.Completeness;
import io.weir.upkeep.complete.CompletenessReader;
import io.weir.upkeep.erasure.Erasure;
import io.weir.upkeep.erasure.TopicErasures;
import io.weir.upkeep.history.HistoryTrimmer;
import io.weir.upkeep.history.Summariser;
import io.weir.upkeep.retention.FileRemover;
import io.weir.upkeep.unique.UniqueViews;
import io.weir.views.TableFiles;
import io.weir.views.Tables;
import io.weir.views.spec.ViewSpec;
import io.weir.views.type.Table;
import io.weir.views.yaml.Spelling;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The upkeep of one topic, by one owner. Its methods block, and refuse a wrong request with a {@link RefusedException}. */
public final class TopicUpkeep implements AutoCloseable {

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
    private final UniqueViews uniqueViews;
    private final TopicBackfills backfills;
    private final CompletenessReader completeness;
    private final TopicErasures erasures;
    private final Supplier<UpkeepSettings> settings;
    /** Two merges of one topic at once would be safe, but one's work would be thrown away. */
    private final Lock merging = new ReentrantLock(true);

    private final AtomicLong amended = new AtomicLong();
    private final RetriedTask settle;
    private volatile Map.@Nullable Entry<Integer, Tables> tables;

    public TopicUpkeep(
            Lake lake,
            TopicOwner owner,
            Supplier<UpkeepSettings> settings,
            CommitListener listener,
            UpkeepHost host,
            InstantSource clock,
            Scheduler scheduler) {
        this.settings = settings;
        this.lake = lake;
        this.owner = owner;
        this.topic = owner.definition().name();
        this.listener = listener;
        this.clock = clock;
        this.settle = new RetriedTask("finish the last commit of topic " + topic, scheduler, this::settleNow);
        this.amendments = new AmendmentCommitter(lake, topic, owner.epoch(), clock, this::announce);
        this.remover = new FileRemover(lake, amendments);
        this.compactor = new Compactor(lake, amendments, clock);
        this.uniqueViews = new UniqueViews(lake, amendments);
        this.summariser = new Summariser(lake, amendments, Summary.Shape.DEFAULT);
        this.backfills =
                new TopicBackfills(lake, owner, amendments, settings.get().writeTasks(), this::announce);
        this.completeness = new CompletenessReader(lake, owner);
        this.erasures = new TopicErasures(lake, owner, amendments, new ErasedElsewhere(host));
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

    /** Changes with each commit that this has made or its owner has heard of, and with the definition. */
    long version() {
        return owner.committed().entries() + amended.get() + owner.definition().number();
    }

    /** Returns once the table of each view with {@code unique} has all that is committed. */
    public void deduplicate(FileMerger.Progress progress) throws IOException {
        uniqueViews.deduplicate(tables(), progress);
    }

    /** Writes the summaries that are due, and makes the first merges that are. */
    public Compactor.Round mergeDue(FileMerger.Progress progress) throws IOException {
        if (!compaction().enabled()) {
            summarise(progress);
            return Compactor.Round.NOTHING;
        }
        return merge(false, amendments.last().nextOffsets(), progress).beside(prune(0, progress));
    }

    /** Merges all that it can of what is committed by now. */
    public Compactor.Round compact(FileMerger.Progress progress) throws IOException {
        List<Long> upTo = amendments.last().nextOffsets();
        deduplicate(progress);
        Compactor.Round all = merge(true, upTo, progress);
        while (all.hadWork()) {
            all = all.plus(merge(true, upTo, progress));
        }
        long merged = amendments.last().commit();
        do {
            all = all.plus(prune(merged, progress));
        } while (all.hadWork());
        return all;
    }

    private Compactor.Round prune(long everything, FileMerger.Progress progress) throws IOException {
        merging.lock();
        try {
            return uniqueViews.prune(tables(), everything, clock.instant(), progress);
        } finally {
            merging.unlock();
        }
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
        return Objects.requireNonNullElse(
                owner.definition().compaction(), settings.get().compaction());
    }

    /** Takes up the lake's latest definition. If that changes a view, or the topic is held, all that is uncommitted is written anew. */
    public void adopt() throws IOException {
        TopicDefinition latest = definition();
        owner.redefine(latest);
        if (!latest.tables().equals(owner.emittedUnder().tables())
                || lake.decisions(topic).hold(amendments.last()).isPresent()) {
            owner.replay();
        }
        announce();
    }

    /** Parsed once for each definition. */
    public Tables tables() {
        TopicDefinition definition = owner.definition();
        Map.Entry<Integer, Tables> known = tables;
        if (known == null || known.getKey() != definition.number()) {
            known = Map.entry(definition.number(), Tables.of(definition));
            tables = known;
        }
        return known.getValue();
    }

    public Completeness completeness(List<Table> views, Instant wanted) throws IOException {
        return completeness.read(views, wanted);
    }

    /** Returns once every catalog has all that is committed. */
    public void updateCatalogs() throws IOException {
        listener.committed(topic);
    }

    /** Lets the watermarks of queries move on while the topic is idle. */
    void saveCompletion() throws IOException {
        boolean idle = owner.committed().entries() == owner.head().mark().entries();
        if (idle && tables().active().stream().anyMatch(table -> table.eventTime() != null)) {
            owner.completion(Instant.EPOCH).save(lake.store(), topic);
        }
    }

    /** The version of a view that is declared. */
    public ViewSpec declared(String view) throws IOException, RefusedException {
        List<ViewSpec> declared = Tables.of(definition()).declared();
        return declared.stream()
                .filter(spec -> spec.name().equals(view))
                .findAny()
                .orElseThrow(() -> new RefusedException(
                        RefusedException.Reason.NOT_FOUND,
                        "topic " + topic + " has no view " + view
                                + Spelling.nearest(
                                                view,
                                                declared.stream()
                                                        .map(ViewSpec::name)
                                                        .toList())
                                        .map(name -> "; did you mean " + name + "?")
                                        .orElse("; declare it, and run weir apply first")));
    }

    public Backfill.Result backfill(String view, Backfill.Listener progress) throws IOException, RefusedException {
        ViewSpec declared = declared(view);
        Backfill.Result result = backfills.run(definition(), declared, progress);
        deduplicate(() -> {});
        return result;
    }

    /** Fills the views that ask for it, and gives each that is full its name. Throws if one stays short. */
    public void fillDue(Backfill.Listener progress) throws IOException {
        List<String> failures = new ArrayList<>();
        for (ViewSpec view :
                tables().declared().stream().filter(ViewSpec::fillsItself).toList()) {
            boolean incoming = !tables().hasName(view.table());
            if (incoming && !Tables.of(owner.emittedUnder()).active().contains(view.table())) {
                // Else a later commit could still lack it.
                adopt();
            }
            String failure = null;
            if (amendments.inventory().fillable(view.name(), view.version()).size() > 0) {
                failure = backfills.run(owner.definition(), view, progress).firstFailure();
            }
            if (failure != null) {
                failures.add("view " + view.name() + " fails at " + failure);
            } else if (incoming && isFull(view)) {
                deduplicate(() -> {});
                updateCatalogs();
                redefine(stored -> stored.withFilled(view));
            }
        }
        if (!failures.isEmpty()) {
            throw new IOException(String.join("; ", failures));
        }
    }

    private boolean isFull(ViewSpec view) throws IOException {
        return amendments.inventory().awaited(view.name(), view.version()).size() == 0;
    }

    private void redefine(UnaryOperator<Tables> change) throws IOException {
        amendments.last();
        owner.redefine(lake.topics()
                .define(
                        topic,
                        stored -> requireNonNull(stored)
                                .withTables(change.apply(Tables.of(stored)).toJson())));
    }

    public TopicErasures erasures() {
        return erasures;
    }

    /** No merge runs meanwhile, or it could keep replacing the files that are being rewritten. */
    public Erasure.Stage advanceErasures(FileMerger.Progress progress) throws IOException {
        merging.lock();
        try {
            return erasures.advance(progress);
        } finally {
            merging.unlock();
        }
    }

    public long dropFiles() throws IOException {
        return remover.dropAll();
    }

    /** The definition changes first, so that no query meets half of the table, and nothing can write to it again. */
    public long dropView(String view, int version) throws IOException, RefusedException {
        try {
            redefine(stored -> stored.without(view, version));
        } catch (IllegalArgumentException e) {
            throw new RefusedException(RefusedException.Reason.INVALID, "topic " + topic + ": " + e.getMessage());
        }
        long files = remover.dropView(view, version);
        for (String folder : Layout.icebergTables(topic, view, version)) {
            lake.store().deleteFolder(folder);
        }
        return files;
    }

    /** Finishes the last decision and updates the catalogs, in the background. An idle topic's committer does neither. */
    public void settle() {
        settle.request();
    }

    private void settleNow() throws IOException {
        if (lake.topics().isRemoved(topic)) {
            return;
        }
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
        return lake.topics().latest(topic).orElseThrow(() -> new IOException("topic " + topic + " has been removed"));
    }

    @Override
    public void close() {
        // The listener may have retries of its own, which would go on for minutes against a closed store.
        settle.abort();
        uniqueViews.close();
        listener.released(topic);
    }

    private final class ErasedElsewhere implements Erasure.Dependents {
        private final UpkeepHost host;

        ErasedElsewhere(UpkeepHost host) {
            this.host = host;
        }

        @Override
        public Map<String, byte[]> settledRows(RowSet messages, FileMerger.Progress progress) throws IOException {
            return uniqueViews.settledRows(tables(), messages, progress);
        }

        @Override
        public void forget(FileMerger.Progress progress) throws IOException {
            host.forgetDeliveries(topic);
            deduplicate(progress);
            listener.forgetHistory(topic);
        }

        @Override
        public boolean mayStageOldFiles() {
            return backfills.mayStageOldFiles();
        }
    }
}

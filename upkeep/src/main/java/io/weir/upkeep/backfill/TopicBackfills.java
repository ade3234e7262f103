package io.weir.upkeep.backfill;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.ErasedMeanwhileException;
import io.weir.lake.layout.Layout;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.metrics.BackfillState;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.task.Pause;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.spec.ViewSpec;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Runs the backfills of one owner's topic, a view's one at a time, and keeps their progress for status. Its methods block. */
public final class TopicBackfills {
    /** So few messages are built on the spot, sooner than they could be handed out. */
    private static final long FEW_MESSAGES = 50_000;

    private static final long LOOK_AGAIN_MILLIS = 200;
    /** The writing tasks look each second whether their order still stands. */
    private static final long CALLING_OFF_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Lake lake;
    private final TopicOwner owner;
    private final AmendmentCommitter amendments;
    private final int writeTasks;
    private final Runnable onCommit;
    private final Map<String, BackfillState> states;
    /** By folder, the latest erasure that had ended when its backfill began. */
    private final Map<String, Long> begunAfter = new ConcurrentHashMap<>();

    private volatile long quietAt = System.nanoTime();
    private final Set<String> underWay = ConcurrentHashMap.newKeySet();

    /** @param onCommit hears of the commits that {@code amendments} has not made itself */
    public TopicBackfills(
            Lake lake, TopicOwner owner, AmendmentCommitter amendments, int writeTasks, Runnable onCommit) {
        this.lake = lake;
        this.owner = owner;
        this.amendments = amendments;
        this.writeTasks = writeTasks;
        this.onCommit = onCommit;
        this.states = lake.meters().of(amendments.topic()).backfills();
    }

    public Backfill.Result run(TopicDefinition definition, ViewSpec view, Backfill.Listener listener)
            throws IOException {
        String folder = Layout.viewFolder(view.name(), view.version());
        // Two of one view would be safe, but each would do all the work.
        while (!underWay.add(folder)) {
            listener.progressed(new Backfill.Progress(0, 0, 0));
            Pause.millis(LOOK_AGAIN_MILLIS);
        }
        BackfillState failed = null;
        try {
            long started = System.nanoTime();
            Backfill.Result result = buildBesideErasures(definition, view, folder, progress -> {
                states.put(folder, stateOf(progress, System.nanoTime() - started));
                listener.progressed(progress);
            });
            if (view.fillsItself() && result.failed() > 0) {
                failed = new BackfillState(
                        result.progress().total(), result.progress().committed(), null, result.firstFailure());
            }
            return result;
        } finally {
            BackfillState kept = failed;
            states.compute(folder, (key, last) -> kept);
            underWay.remove(folder);
        }
    }

    /** Starts over after an erasure, which voids what has been built and not committed. */
    private Backfill.Result buildBesideErasures(
            TopicDefinition definition, ViewSpec view, String folder, Backfill.Listener listener) throws IOException {
        while (true) {
            begunAfter.put(folder, 0L);
            try {
                long erasure = amendments.last().lastErasure();
                begunAfter.put(folder, erasure);
                try {
                    return build(definition, view, progress -> {
                        if (amendments.lastErasure() > erasure) {
                            throw new ErasedMeanwhileException(amendments.topic());
                        }
                        listener.progressed(progress);
                    });
                } catch (IOException e) {
                    if (amendments.last().lastErasure() == erasure) {
                        throw e;
                    }
                    quietAt = System.nanoTime() + CALLING_OFF_NANOS;
                }
            } finally {
                begunAfter.remove(folder);
            }
        }
    }

    /** Whether a backfill that began before the latest erasure ended may still be writing. */
    public boolean mayStageOldFiles() {
        return begunAfter.values().stream().anyMatch(erasure -> erasure < amendments.lastErasure())
                || System.nanoTime() - quietAt < 0;
    }

    private static BackfillState stateOf(Backfill.Progress progress, long nanos) {
        double left = (double) (progress.total() - progress.read()) / progress.read();
        return new BackfillState(
                progress.total(), progress.read(), progress.read() == 0 ? null : Math.round(left * nanos / 1e9), null);
    }

    private Backfill.Result build(TopicDefinition definition, ViewSpec view, Backfill.Listener listener)
            throws IOException {
        long total =
                amendments.inventory().fillable(view.name(), view.version()).size();
        if (total <= FEW_MESSAGES) {
            try (MemoryBudget.WriterShare memory = lake.memory().joinWriters()) {
                BackfillJob job = BackfillJob.of(definition, view.name(), view.version(), memory::rowBytes);
                return new Backfill(lake, amendments, job, listener).run();
            }
        }
        BackfillOrder order = new BackfillOrder(
                owner.epoch(),
                definition.number(),
                view.name(),
                view.version(),
                Math.min(writeTasks, definition.partitions()));
        AtomicLong committed = new AtomicLong();
        return new SpreadBackfill(lake.store(), owner, order, total).run(amendments.staging(), progress -> {
            if (committed.getAndSet(progress.committed()) != progress.committed()) {
                onCommit.run();
            }
            listener.progressed(progress);
        });
    }
}

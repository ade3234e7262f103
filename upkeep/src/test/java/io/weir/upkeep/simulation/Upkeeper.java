package io.weir.upkeep.simulation;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.ErasedMeanwhileException;
import io.weir.lake.commit.ReplacedException;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.inventory.Summary;
import io.weir.lake.layout.Layout;
import io.weir.lake.topic.Retention;
import io.weir.upkeep.audit.TopicAudit;
import io.weir.upkeep.backfill.Backfill;
import io.weir.upkeep.backfill.BackfillJob;
import io.weir.upkeep.compaction.Compactor;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.upkeep.compaction.MergePolicy;
import io.weir.upkeep.history.HistoryTrimmer;
import io.weir.upkeep.history.Summariser;
import io.weir.upkeep.retention.FileRemover;
import io.weir.views.Tables;
import java.io.IOException;
import java.time.Duration;

/** The upkeep of some owner, old or current. It is a process of its own, so that commits fall between its calls. */
final class Upkeeper {
    private static final String VIEW = RowFiles.VIEW;
    private static final Retention RETENTION = new Retention(
            Duration.ofSeconds(6), Duration.ofSeconds(2), Duration.ofSeconds(4), null, Duration.ofSeconds(1), null);

    /** Where files are harmed, the final check reads the segments themselves. */
    private static final Retention KEEPING_SEGMENTS =
            new Retention(null, Duration.ofSeconds(2), Duration.ofSeconds(1), null, Duration.ofSeconds(1), null);
    /** So that a few files make parts, and parts of parts. */
    private static final Summary.Shape TINY_PARTS = new Summary.Shape(2, 1, 2, 2);

    private final Simulation world;
    private final Job process;
    private Lake lake;
    private AmendmentCommitter amendments;
    private FileRemover remover;
    private long epoch;

    Upkeeper(Simulation world) {
        this.world = world;
        this.process = new Job(world, null);
    }

    void step() {
        Job owner = world.anyOwner();
        if (owner == null || process.paused || world.mayBeEmptied) {
            return;
        }
        if (process.dead || lake == null || owner.owner.epoch() != epoch) {
            serve(owner);
        }
        try {
            switch (world.random.nextInt(world.compacts() ? 11 : 5)) {
                case 0, 1 -> backfill();
                case 2 -> expire();
                case 3 -> lake.decisions(Simulation.TOPIC).emptyAllBut(world.operator == null ? 2 : 100);
                case 4 -> audit();
                case 5, 6 -> merge(world.fault(4) ? () -> merge(() -> {}) : this::letOthersIn);
                case 7, 8 -> new Summariser(lake, amendments, TINY_PARTS).write();
                default -> trim();
            }
        } catch (FaultyStore.Crash | OutOfMemoryError crash) {
            world.count("upkeep crashed");
        } catch (ReplacedException e) {
            world.count("upkeep was replaced");
        } catch (ErasedMeanwhileException e) {
            world.count("upkeep met an erasure");
        } catch (CorruptLakeException e) {
            // To work that was paused, history that was deleted meanwhile is missing. Its caller tries again.
            if (!world.trimsHistory()
                    || !e.fault().problem().equals("is missing")
                    || !e.fault().path().matches(".*/(summaries|commits)/.*")) {
                world.closed(e);
            }
        } catch (IOException e) {
            // Its caller tries again.
        }
    }

    /** With no faults: nothing may be left to fill, to retire or to find. */
    void finish(Job last) throws IOException {
        serve(last);
        backfill();
        expire();
        audit();
        Promises.check(7, amendments.inventory().fillable(VIEW, 1).size() == 0, () -> "a gap stays");
        remover.dropAll();
        Promises.check(
                5,
                world.store.list(Layout.topic(Simulation.TOPIC)).stream()
                        .allMatch(file -> file.path().matches(".*/(commits|summaries)/.*")),
                () -> "a file outlives its topic");
    }

    private void merge(FileMerger.Progress meanwhile) throws IOException {
        MergePolicy policy = new MergePolicy(200 + world.random.nextInt(3000), Duration.ofSeconds(1), true);
        Compactor.Round round = new Compactor(lake, amendments, world.clock)
                .round(kind -> policy, amendments.last().nextOffsets(), RowFiles.FORMAT, meanwhile);
        if (round.hadWork()) {
            world.count(round.filesWritten() > 0 ? "files merged" : "merge was overtaken");
        }
    }

    private void trim() throws IOException {
        if (world.trimsHistory()
                && new HistoryTrimmer(lake, Simulation.TOPIC)
                        .trim(world.clock.instant().minusMillis(500), 2)) {
            world.count(lake.manifests(Simulation.TOPIC).floor() > 0 ? "manifests deleted" : "decisions deleted");
        }
    }

    private void serve(Job owner) {
        process.dead = false;
        epoch = owner.owner.epoch();
        lake = new Lake(new FaultyStore(world, process));
        amendments = new AmendmentCommitter(lake, Simulation.TOPIC, epoch, world.clock, () -> {});
        remover = new FileRemover(lake, amendments);
    }

    private void backfill() throws IOException {
        BackfillJob job = new BackfillJob(
                Tables.withOnly(world.definition, VIEW, 1),
                VIEW,
                1,
                RowFiles.FORMAT,
                RowFiles.FORMAT,
                1 + world.random.nextInt(30),
                Duration.ofMillis(500));
        Backfill.Result result = new Backfill(lake, amendments, job, progress -> {
                    if (world.eraser != null && progress.read() > progress.committed() && world.fault(8)) {
                        // Long enough for a whole erasure of what it has read.
                        process.paused = true;
                        world.eraser.runBeside(world.anyOwner());
                        process.paused = false;
                    }
                    letOthersIn();
                })
                .run();
        if (result.progress().committed() > 0) {
            world.count("backfill committed");
        }
        if (result.progress().committed() + result.failed() < result.progress().total()) {
            world.count("backfill was overtaken");
        }
    }

    private void letOthersIn() {
        if (world.fault(8)) {
            process.paused = true;
            world.stepUpkeepers();
            process.paused = false;
        }
    }

    private void expire() throws IOException {
        if (remover.expire(world.operator == null ? RETENTION : KEEPING_SEGMENTS, world.clock.instant()) > 0) {
            world.count("files retired");
        }
    }

    private void audit() throws IOException {
        TopicAudit.Summary summary = TopicAudit.run(
                lake.store(),
                Simulation.TOPIC,
                RowFiles.FORMAT,
                fault -> Promises.check(5, world.isHarmed(), () -> "the audit finds: " + fault));
        world.count(summary.unfinished() ? "audit met an unfinished commit" : "audit ended");
    }

    void kill() {
        process.dead = true;
    }

    void close() {
        process.close();
    }
}

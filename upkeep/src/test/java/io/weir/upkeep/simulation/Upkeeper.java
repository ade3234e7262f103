package io.weir.upkeep.simulation;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.ReplacedException;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.manifest.Coverage;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.topic.Retention;
import io.weir.upkeep.audit.TopicAudit;
import io.weir.upkeep.backfill.Backfill;
import io.weir.upkeep.backfill.BackfillJob;
import io.weir.upkeep.retention.FileRemover;
import io.weir.views.Tables;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;

/** The upkeep of some owner, old or current. It is a process of its own, so that commits fall between its calls. */
final class Upkeeper {
    private static final String VIEW = RowFiles.VIEW;
    private static final Retention RETENTION =
            new Retention(Duration.ofSeconds(6), Duration.ofSeconds(2), Duration.ofSeconds(4), null);

    /** Where files are harmed, the final check reads the segments themselves. */
    private static final Retention KEEPING_SEGMENTS =
            new Retention(null, Duration.ofSeconds(2), Duration.ofSeconds(1), null);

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
            switch (world.random.nextInt(5)) {
                case 0, 1 -> backfill();
                case 2 -> expire();
                case 3 -> lake.decisions(Simulation.TOPIC).emptyAllBut(world.operator == null ? 2 : 100);
                default -> audit();
            }
        } catch (FaultyStore.Crash | OutOfMemoryError crash) {
            world.count("upkeep crashed");
        } catch (ReplacedException e) {
            world.count("upkeep was replaced");
        } catch (CorruptLakeException e) {
            world.closed(e);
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
        Chain<Manifest> manifests = lake.manifests(Simulation.TOPIC);
        Coverage coverage = new Coverage(manifests).advanceTo(manifests.lastNumber());
        Promises.check(7, coverage.fillableGaps(VIEW, 1).size() == 0, () -> "a gap stays");

        remover.dropAll(Set.of());
        Promises.check(
                5,
                world.store.list("topics").stream().allMatch(file -> file.path().contains("/commits/")),
                () -> "a file outlives its topic");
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
                Tables.withOnly(world.definition, VIEW),
                VIEW,
                1,
                RowFiles.FORMAT,
                RowFiles.FORMAT,
                1 + world.random.nextInt(30));
        Backfill.Result result = new Backfill(lake, amendments, job, progress -> letOthersIn()).run();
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
        if (remover.expire(world.operator == null ? RETENTION : KEEPING_SEGMENTS, world.clock.instant(), Set.of())
                > 0) {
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

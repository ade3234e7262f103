package io.weir.upkeep.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.weir.lake.Lake;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.EpochLog;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Frames;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.store.Store;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.upkeep.erasure.Erasure;
import io.weir.upkeep.erasure.ErasureOrder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Erases acknowledged messages as some owner would, in a process of its own, and checks that none is in the lake afterwards. */
final class Eraser {
    private static final Pattern MESSAGE = Pattern.compile("k\\d [a-c]\\d* \\d+");

    /** Those of orders that may have been saved. */
    final Set<String> ordered = new HashSet<>();

    private final Simulation world;
    private final Job process;

    private final Set<String> erased = new HashSet<>();
    private TopicOwner owner;
    private Lake lake;
    private AmendmentCommitter amendments;
    private Erasure current;
    private Set<String> underWay;

    Eraser(Simulation world) {
        this.world = world;
        this.process = new Job(world, null);
    }

    /** Returns whether no order is left. */
    boolean step(Job job, boolean mayBegin) {
        if (job == null || job.owner == null || job.paused || process.paused) {
            return false;
        }
        if (process.dead || !job.owner.equals(owner)) {
            process.dead = false;
            owner = job.owner;
            lake = new Lake(new FaultyStore(world, process));
            amendments = new AmendmentCommitter(lake, Simulation.TOPIC, owner.epoch(), world.clock, () -> {});
            current = null;
        }
        try {
            return advance(mayBegin);
        } catch (FaultyStore.Crash | OutOfMemoryError crash) {
            world.count("erasure crashed");
        } catch (CorruptLakeException e) {
            // To work that was paused, history that was deleted meanwhile is missing.
            if (!e.fault().path().matches(".*/(summaries|commits)/.*")) {
                world.closed(e);
            }
        } catch (IOException e) { // Its caller tries again.
        }
        return false;
    }

    /** With no other job in between, which would end the upkeep that is paused. */
    void runBeside(Job job) {
        int before = erased.size();
        for (int turn = 0;
                turn < 200 && erased.size() == before && job != null && !job.dead && !job.paused && !process.paused;
                turn++) {
            job.step();
            step(job, true);
        }
    }

    private boolean advance(boolean mayBegin) throws IOException {
        if (current == null) {
            ErasureOrder order =
                    ErasureOrder.oldest(lake.store(), Simulation.TOPIC).orElse(null);
            if (order == null) {
                if (mayBegin) {
                    begin();
                }
                return !mayBegin;
            }
            underWay = world.promises.messagesAt(RowSet.decode(order.messages()));
            current = new Erasure(lake, owner, amendments, order, RowFiles.REMOVER, new Erasure.Dependents() {
                @Override
                public Map<String, byte[]> settledRows(RowSet messages, FileMerger.Progress progress) {
                    return Map.of();
                }

                @Override
                public void forget(FileMerger.Progress progress) {}

                @Override
                public boolean mayStageOldFiles() {
                    return false;
                }
            });
        }
        if (current.advance(this::letOthersIn) == Erasure.Stage.DONE) {
            current = null;
            erased.addAll(underWay);
            world.count("messages erased");
            checkLake();
        }
        return false;
    }

    private void begin() throws IOException {
        RowSet chosen = world.promises.someAcknowledged(1 + world.random.nextInt(6));
        ordered.addAll(world.promises.messagesAt(chosen));
        if (!chosen.isEmpty()) {
            ErasureOrder.save(lake.store(), Simulation.TOPIC, amendments.last().commit(), chosen);
        }
    }

    private void letOthersIn() {
        if (world.fault(8)) {
            process.paused = true;
            world.stepUpkeepers();
            process.paused = false;
        }
    }

    /** All that readers find, and the log that counts. What a replaced process may still write elsewhere is nobody's. */
    void checkLake() throws IOException {
        EpochLog current = world.lastDecision().logs().get(0);
        List<Store.Entry> log = new ArrayList<>(
                world.store.list(Layout.privateTopic(Simulation.TOPIC) + "/log/" + current.folderName()));
        // A write that timed out may land at any time, and the next round of trimming deletes it.
        world.store.list(Layout.SHARED_LOGS).stream()
                .filter(file -> !world.landedLate.contains(file.path()))
                .forEach(log::add);
        for (Store.Entry file : Stream.concat(
                        world.store.list(Layout.TOPICS).stream(),
                        log.stream().filter(moved -> !world.landedLate.contains(moved.path())))
                .toList()) {
            check(file.path());
        }
    }

    void check(String path) throws IOException {
        if (erased.isEmpty()) {
            return;
        }
        StringBuilder text = new StringBuilder(new String(world.store.read(path).orElseThrow(), ISO_8859_1));
        BatchReader batches = path.endsWith(".wal.zst") ? new SegmentReader(world.store, path).messages() : () -> null;
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
            for (Frames frames = batch.frames(); frames.next(); ) {
                text.append('\n').append(new String(frames.copyPayload(), ISO_8859_1));
            }
        }
        for (Matcher message = MESSAGE.matcher(text); message.find(); ) {
            String found = message.group();
            Promises.check(12, !erased.contains(found), () -> found + " was erased, and is in " + path);
        }
    }

    void kill() {
        process.dead = true;
    }

    void close() {
        process.close();
    }
}

package io.weir.upkeep.simulation;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.commit.Committer;
import io.weir.lake.commit.Proposal;
import io.weir.lake.commit.Stager;
import io.weir.lake.commit.TopicBatch;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.LakeGoneException;
import io.weir.lake.error.SupersededException;
import io.weir.lake.log.FencedException;
import io.weir.lake.memory.MemoryBudget;
import io.weir.lake.owner.OwnerContext;
import io.weir.lake.owner.RefusedException;
import io.weir.lake.owner.TaskLog;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.run.Runs;
import io.weir.lake.store.GuardedStore;
import io.weir.lake.store.Store;
import io.weir.lake.task.RetriedTask;
import io.weir.lake.task.Scheduler;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** One attempt of the job, with the real owner, writers and committer, and queues where Flink would be. */
final class Job implements Scheduler {
    private static final Duration RESEND_WINDOW = Duration.ofDays(1);
    private static final Object BARRIER = "barrier";
    private static final Object ABANDONED_BARRIER = "abandoned barrier";

    final Runs.Run run;
    TopicOwner owner;
    final Map<String, TopicOwner> neighbours = new TreeMap<>();
    boolean hasJustStopped;
    boolean dead;
    boolean paused;
    /** Its next look at the floor is the one that follows its decision. */
    boolean hasJustDecided;

    int asleepUntilStep;

    private final Simulation world;
    private final Lake lake;
    private final List<Runnable> tasks = new ArrayList<>();
    private final List<Writer> writers = new ArrayList<>();
    private final List<Proposal> awaitingNotice = new ArrayList<>();
    private final Committer committer;
    private final NodeAddress door;
    private OwnerContext context;
    private final boolean holds;
    private long nanos;
    private long skewMillis;

    Job(Simulation world, Runs.Run run) {
        this.world = world;
        this.run = run;
        this.holds = world.isStormy() && world.random.nextBoolean();
        if (world.observers != null) {
            jump();
        }
        this.door = new NodeAddress(Long.toString(world.random.nextLong()), "", 0);
        // Its answer never holds for longer than a call. The heap is sometimes too small for one entry in the tail.
        Store guarded = new GuardedStore(new FaultyStore(world, this), Runnable::run, () -> nanos += 1L << 40);
        this.lake = new Lake(
                world.mayBeEmptied ? guarded : new FaultyStore(world, this),
                new MemoryBudget(64 + world.random.nextInt(32_000)));
        this.committer = new Committer(lake, this, world.clock, RESEND_WINDOW, topic -> {});
        new RetriedTask("settle the topics", this, this::settle).request();
        for (int count = 1 + world.random.nextInt(3); count > 0; count--) {
            writers.add(new Writer(new Stager(lake, rowBytes -> RowFiles::new, 200 + world.random.nextInt(2000))));
        }
    }

    /** As the upkeep does at a start, beside the owner's own recovery. */
    private void settle() throws IOException {
        for (String topic : lake.topics().names()) {
            try {
                Optional<Decision> last = lake.decisions(topic).last();
                if (last.isPresent()) {
                    lake.decisions(topic).finish(last.get());
                }
                // The turn in which the catalogs are updated.
                execute(() -> {});
            } catch (CorruptLakeException closed) {
                // Its owner tells of this.
            }
        }
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
    }

    @Override
    public void schedule(Duration delay, Runnable task) {
        tasks.add(task);
    }

    void step() {
        try {
            if (owner == null || (owner.ended().isDone() && world.random.nextInt(4) == 0)) {
                claim();
                return;
            }
            if (world.random.nextInt(8) == 0) {
                serve(world.pick(Neighbours.TOPICS));
                return;
            }
            if (world.observers != null && world.fault(12)) {
                observe();
                return;
            }
            switch (world.random.nextInt(12)) {
                case 0, 1, 2, 3 -> runTask();
                case 4, 5, 6 -> emit();
                case 7, 8, 9, 10 ->
                    writers.get(world.random.nextInt(writers.size())).step();
                default -> checkpoint();
            }
        } catch (FaultyStore.Crash crash) {
            dead = true;
        } catch (OutOfMemoryError e) {
            fail();
        } catch (CorruptLakeException e) {
            world.closed(e);
        } catch (LakeGoneException e) {
            world.count("the lake was missed");
        } catch (IOException e) {
            if (e instanceof FencedException) {
                world.count("owner fenced");
            } else if (e instanceof SupersededException) {
                world.superseded(run);
            }
            // Flink would restart the tasks. Their background work may go on for a while, so it is left to.
            fail();
        }
    }

    private void jump() {
        skewMillis = 1000 + world.random.nextInt(20_000);
    }

    /** Its caller is told of a failure, and the job goes on. */
    private void observe() {
        try {
            switch (world.random.nextInt(12)) {
                case 0 -> jump();
                case 1 -> {
                    owner.replay();
                    world.count("replayed");
                }
                default -> world.observers.ask(owner);
            }
        } catch (IOException e) {
            world.count("an owner could not answer");
        }
    }

    private void claim() throws IOException {
        if (context == null) {
            // Its trimmer would hardly lose patience in the few seconds that a simulation lasts.
            InstantSource hurried = () -> Instant.ofEpochMilli(world.clock.millis() * 50);
            context = new OwnerContext(
                    lake,
                    lake.runs().join(run),
                    door,
                    Limits.DEFAULTS,
                    RESEND_WINDOW,
                    () -> world.clock.instant().plusMillis(skewMillis),
                    this,
                    this,
                    new TaskLog(lake, hurried, this),
                    topic -> {});
        }
        owner = next(owner, world.definition);
    }

    /** As in the job, a claim that fails is tried again, and the other topics go on. */
    private TopicOwner next(TopicOwner before, TopicDefinition definition) throws IOException {
        try {
            if (before == null) {
                return TopicOwner.claim(context, definition);
            }
            before.close();
            TopicOwner successor = before.successor().orElseThrow();
            world.count("topic restarted alone");
            return successor;
        } catch (FencedException | SupersededException | CorruptLakeException | LakeGoneException e) {
            throw e;
        } catch (IOException e) {
            if (String.valueOf(e.getMessage()).startsWith("a write to its log has not ended")) {
                world.count("a restart waited for a write");
            }
            return before;
        }
    }

    /** Each is claimed at its own time, so the topics of one log go to different jobs. */
    private void serve(String topic) throws IOException {
        TopicOwner serving = neighbours.get(topic);
        if (serving == null || serving.ended().isDone() || world.fault(60)) {
            Optional.ofNullable(next(serving, world.neighbours.definition(topic)))
                    .ifPresent(next -> neighbours.put(topic, next));
        } else if (world.isStormy() && world.random.nextBoolean()) {
            world.neighbours.publish(serving);
        } else {
            for (int entries = 0; entries < 4; entries++) {
                for (TopicBatch batch : serving.poll()) {
                    world.neighbours.delivered(topic, batch.batch());
                    if (topic.equals(Neighbours.BUSY) || !holds) {
                        writers.get(0).inbox.add(batch);
                    }
                }
            }
        }
    }

    private void fail() {
        if (owner != null) {
            owner.close();
        }
        neighbours.values().forEach(TopicOwner::close);
        if (context != null) {
            context.log().close();
        }
        for (Runnable task : List.copyOf(tasks)) {
            world.later(() -> {
                dead = false;
                try {
                    task.run();
                } catch (FaultyStore.Crash | OutOfMemoryError crash) { // Its process has ended too.
                } finally {
                    dead = true;
                }
            });
        }
        dead = true;
    }

    private void runTask() {
        if (!tasks.isEmpty()) {
            tasks.remove(world.random.nextInt(tasks.size())).run();
        }
        if (owner != null && world.store.canAppend() && !owner.ended().isDone() && world.fault(20)) {
            // The simulation writes too little to fill a chunk.
            try {
                owner.rollLog();
            } catch (RefusedException e) { // The log is failing.
            }
        }
    }

    private void emit() {
        for (TopicBatch batch : owner.poll()) {
            world.promises.delivered(batch.batch());
            writers.get(batch.batch().partition() % writers.size()).inbox.add(batch);
        }
    }

    private void checkpoint() {
        if (world.fault(10)) {
            world.count("checkpoint abandoned");
            writers.get(0).inbox.add(ABANDONED_BARRIER);
        } else if (writers.stream().noneMatch(writer -> writer.inbox.contains(BARRIER))
                && world.random.nextInt(3) == 0) {
            writers.forEach(writer -> writer.inbox.add(BARRIER));
        }
    }

    private void align() {
        if (!writers.stream().allMatch(writer -> writer.sender.contains(BARRIER))) {
            return;
        }
        List<Proposal> cut = new ArrayList<>();
        for (Writer writer : writers) {
            while (writer.sender.remove() instanceof Proposal proposal) {
                cut.add(proposal);
            }
        }
        awaitingNotice.addAll(Proposal.mergeByTopic(cut));
        if (world.fault(4)) {
            world.count("checkpoint notice lost");
        } else {
            awaitingNotice.forEach(committer::submit);
            owner.checkpointed();
            neighbours.values().forEach(TopicOwner::checkpointed);
            awaitingNotice.clear();
        }
    }

    /** Notes the case that fences are kept for. */
    void writesLog() {
        if (owner != null
                && !world.isHarmed()
                && world.lastDecision().logs().get(0).epoch() > owner.epoch()) {
            world.count("old owner woke after its log was trimmed");
        }
    }

    void close() {
        for (Writer writer : writers) {
            try {
                writer.stager.close();
            } catch (FaultyStore.Crash | OutOfMemoryError e) {
                // Only the compressor's native memory matters here.
            }
        }
    }

    private final class Writer {
        final Stager stager;
        final Deque<Object> inbox = new ArrayDeque<>();
        final Deque<Object> sender = new ArrayDeque<>();

        Writer(Stager stager) {
            this.stager = stager;
        }

        void step() throws IOException {
            for (int count = 0; count < 3 && !inbox.isEmpty(); count++) {
                Object next = inbox.remove();
                if (next instanceof TopicBatch batch) {
                    stager.write(batch);
                    continue;
                }
                sender.addAll(stager.seal());
                if (next == BARRIER) {
                    sender.add(BARRIER);
                    align();
                }
            }
        }
    }
}

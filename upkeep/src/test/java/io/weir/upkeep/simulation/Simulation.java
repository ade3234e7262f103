package io.weir.upkeep.simulation;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.run.Runs;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;

/**
 * Clients and attempts of the job on one store, in one thread, with every choice drawn from a seed. A process pauses
 * inside a call of the store by letting the others run from there.
 */
final class Simulation {
    static final String TOPIC = "t";

    private static final int STORMY_STEPS = 3000;
    private static final int MAX_CALM_STEPS = 20_000;

    final Random random;
    final Sabotage sabotage;
    final MemoryStore store;
    final TopicDefinition definition;
    final Promises promises = new Promises();
    final Map<String, Integer> events = new TreeMap<>();
    final InstantSource clock = () -> Instant.EPOCH.plusMillis(this.step * 5L);

    private final Lake lake;
    private final List<Job> jobs = new ArrayList<>();
    private final List<Client> clients = new ArrayList<>();
    private final List<Delayed> delayed = new ArrayList<>();
    private final Set<String> supersededRuns = new HashSet<>();
    private final List<Upkeeper> upkeepers = new ArrayList<>();
    private int step;
    private int pauseDepth;
    private boolean calm;

    Simulation(long seed, boolean canAppend, Sabotage sabotage) throws IOException {
        this.random = new Random(seed);
        this.sabotage = sabotage;
        this.store = new MemoryStore(canAppend) {
            @Override
            protected void written(String path, byte[] before) {
                try {
                    promises.written(this, path, before);
                } catch (IOException e) {
                    throw new AssertionError(e);
                }
            }
        };
        this.lake = new Lake(store);
        this.definition = lake.topics()
                .define(TOPIC, stored -> TopicDefinition.defaults(TOPIC).withPartitions(3));
        List.of("a", "b", "c").forEach(id -> clients.add(new Client(this, id)));
    }

    interface Delayed {
        void happen() throws IOException;
    }

    /** Adds processes that backfill, retire files, empty decisions and audit beside the jobs. */
    Simulation withUpkeep() {
        upkeepers.addAll(List.of(new Upkeeper(this), new Upkeeper(this)));
        return this;
    }

    void run() throws IOException {
        try {
            while (step < STORMY_STEPS) {
                step();
            }
            calm = true;
            jobs.forEach(job -> job.dead = true);
            while (!delayed.isEmpty()) {
                happen();
            }
            Job last = start(true);
            for (int end = step + MAX_CALM_STEPS; !isSettled(last); step++) {
                Promises.check(8, step < end && !last.dead, () -> "a new job with no state cannot commit the log");
                last.step();
                clients.get(random.nextInt(clients.size())).step(false);
            }
            if (!upkeepers.isEmpty()) {
                upkeepers.get(0).finish(last);
            }
            promises.checkLake(store);
        } finally {
            jobs.forEach(Job::close);
            upkeepers.forEach(Upkeeper::close);
        }
    }

    private boolean isSettled(Job job) throws IOException {
        return job.owner != null
                && clients.stream().allMatch(Client::isDone)
                && lake.decisions(TOPIC).covers(lastDecision(), job.owner.head().mark());
    }

    private void step() {
        step++;
        List<Job> awake = jobs.stream()
                .filter(job -> !job.dead && !job.paused && job.asleepUntilStep < step)
                .toList();
        if (awake.isEmpty() || random.nextInt(500) == 0) {
            start(random.nextInt(3) == 0);
        } else if (random.nextInt(400) == 0) {
            // Frozen, so the cluster replaces it. It wakes later, and its clients are still there.
            pick(awake).asleepUntilStep = step + random.nextInt(800);
        } else if (random.nextInt(1500) == 0) {
            jobs.forEach(job -> job.dead = true);
            delayed.clear();
            upkeepers.forEach(Upkeeper::kill);
            store.cutPower();
        } else if (random.nextInt(30) == 0 && !delayed.isEmpty() && pauseDepth == 0) {
            happen();
        } else if (!upkeepers.isEmpty() && random.nextInt(40) == 0) {
            pick(upkeepers).step();
        } else if (random.nextInt(6) == 0) {
            pick(clients).step(true);
        } else {
            pick(awake).step();
        }
    }

    private Job start(boolean newRun) {
        try {
            Runs.Run previous =
                    jobs.isEmpty() ? null : pick(jobs.subList(Math.max(0, jobs.size() - 2), jobs.size())).run;
            Runs.Run run = newRun || previous == null || supersededRuns.contains(previous.id())
                    ? lake.runs().next("run " + jobs.size(), clock.instant())
                    : previous;
            jobs.add(new Job(this, run));
            return jobs.get(jobs.size() - 1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void happen() {
        try {
            delayed.remove(random.nextInt(delayed.size())).happen();
        } catch (IOException e) {
            // Nobody is waiting for its answer any more.
        }
    }

    void pause(Job job) {
        if (pauseDepth < 2) {
            pauseDepth++;
            job.paused = true;
            for (int steps = random.nextInt(10) == 0 ? random.nextInt(400) : 0; steps > 0; steps--) {
                step();
            }
            job.paused = false;
            pauseDepth--;
        }
    }

    void stepUpkeepers() {
        upkeepers.forEach(Upkeeper::step);
    }

    Job anyOwner() {
        List<Job> owners =
                jobs.stream().filter(job -> !job.dead && job.owner != null).toList();
        return owners.isEmpty() ? null : pick(owners);
    }

    Decision lastDecision() {
        try {
            return lake.decisions(TOPIC).last().orElseThrow();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void superseded(Runs.Run run) {
        count("run superseded");
        supersededRuns.add(run.id());
    }

    boolean fault(int oneIn) {
        return !calm && random.nextInt(oneIn) == 0;
    }

    void later(Delayed event) {
        delayed.add(event);
    }

    void count(String event) {
        events.merge(event, 1, Integer::sum);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

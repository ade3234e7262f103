package io.weir.upkeep.simulation;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.LogMark;
import io.weir.lake.owner.TopicOwner;
import io.weir.lake.run.Runs;
import io.weir.lake.store.MemoryStore;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntSupplier;

/**
 * Clients and attempts of the job on one store, in one thread, with every choice drawn from a seed. A process pauses
 * inside a call of the store by letting the others run from there.
 */
final class Simulation {
    static final String TOPIC = "t";

    static final int PARTITIONS = 3;
    private static final boolean TRACE = Boolean.getBoolean("weir.trace");
    private static final int MAX_CALM_STEPS = 6000;

    final Random random;
    final Sabotage sabotage;
    final MemoryStore store;
    final TopicDefinition definition;
    /** Files of logs that a replaced process, or a write that had timed out, has left. */
    final Set<String> landedLate = new HashSet<>();

    final Promises promises = new Promises(this);
    final Map<String, Integer> events = new TreeMap<>();
    final InstantSource clock = () -> Instant.EPOCH.plusMillis(this.step * 5L);

    final Neighbours neighbours;
    Operator operator;
    Observers observers;
    Eraser eraser;
    boolean mayBeEmptied;

    private final Map<String, Integer> orderOfWriting = new HashMap<>();
    private Lake lake;
    private int stormySteps = 3000;
    private long emptiedAt = -1;
    private final List<Job> jobs = new ArrayList<>();
    private final List<Client> clients = new ArrayList<>();
    private final List<Delayed> delayed = new ArrayList<>();
    private final Set<String> supersededRuns = new HashSet<>();
    private final List<Upkeeper> upkeepers = new ArrayList<>();
    private int step;
    private int pauseDepth;
    private boolean calm;
    private boolean isSound;
    private boolean damageMet;
    private boolean isUnrepaired;
    private boolean compacts;

    Simulation(long seed, boolean canAppend, Sabotage sabotage) throws IOException {
        this.random = new Random(seed);
        this.sabotage = sabotage;
        this.store = new MemoryStore(canAppend) {
            @Override
            protected void written(String path, byte[] before) {
                try {
                    orderOfWriting.putIfAbsent(path, orderOfWriting.size());
                    trace(List.of("write " + path));
                    if (path.matches(".*/\\d+-\\d+\\.log")) {
                        count("entries were moved out of a shared log");
                    }
                    if (!path.startsWith(Layout.TOPICS) || path.startsWith(Layout.topic(TOPIC) + "/")) {
                        promises.written(this, path, before);
                    }
                } catch (IOException e) {
                    throw new AssertionError(e);
                }
            }
        };
        this.lake = new Lake(store);
        this.definition = lake.topics()
                .define(TOPIC, stored -> TopicDefinition.defaults(TOPIC).withPartitions(PARTITIONS));
        this.neighbours = new Neighbours(this, new Lake(store));
        List.of("a", "b", "c").forEach(id -> clients.add(new Client(this, id, id.equals("c"))));
    }

    interface Delayed {
        void happen() throws IOException;
    }

    /** Adds processes that backfill, retire files, empty decisions and audit beside the jobs. */
    Simulation withUpkeep() {
        upkeepers.addAll(List.of(new Upkeeper(this), new Upkeeper(this)));
        return this;
    }

    /** Its upkeep also merges, summarises, and deletes replaced files and history. */
    Simulation withCompaction() {
        compacts = true;
        return upkeepers.isEmpty() && operator == null ? withUpkeep() : this;
    }

    /** Adds clocks that differ and jump, replays, questions of how far the topic is complete, and a fresh query. */
    Simulation withObservers() {
        observers = new Observers(this);
        stormySteps = 1500;
        return this;
    }

    /** A storm so short that very many seeds fit. */
    Simulation brief() {
        stormySteps = 100 + random.nextInt(200);
        return this;
    }

    /** Adds erasures to the rest of upkeep. */
    Simulation withErasures() {
        eraser = new Eraser(this);
        stormySteps = 2000;
        return withCompaction();
    }

    boolean compacts() {
        return compacts;
    }

    /** Beside damage it does not, as the operator could then restore nothing. */
    boolean trimsHistory() {
        return compacts && operator == null;
    }

    /** Adds an operator, who harms one file at a time and repairs now and then. The storm is short, so that many seeds fit. */
    Simulation withDamage() {
        operator = new Operator(this);
        if (random.nextInt(5) == 0) {
            upkeepers.add(new Upkeeper(this));
            compacts = random.nextBoolean();
        }
        stormySteps = 200 + random.nextInt(200);
        return this;
    }

    /** Ends by emptying the store under the jobs, which must then acknowledge nothing new, and begin no write. */
    void runUntilEmptied() {
        mayBeEmptied = true;
        try {
            while (step < 300 || anyOwner() == null) {
                step();
            }
            store.empty();
            emptiedAt = promises.now();
            for (int end = step + 300; step < end; step++) {
                pick(clients).step(true);
                Job job = anyOwner();
                if (job != null) {
                    job.step();
                }
            }
        } finally {
            jobs.forEach(Job::close);
        }
    }

    void acknowledged(String message, Long offset) {
        Promises.check(
                1,
                emptiedAt < 0 || !promises.wasSentAfter(message, emptiedAt),
                () -> message + " was acknowledged with no lake");
        promises.acknowledged(message, offset);
    }

    void writeBegins() {
        Promises.check(8, emptiedAt < 0, () -> "a job writes where its lake was");
    }

    void run() throws IOException {
        try {
            while (step < stormySteps) {
                step();
            }
            calm = true;
            jobs.forEach(job -> job.dead = true);
            while (!delayed.isEmpty()) {
                happen();
            }
            Job last = start(true);
            for (int end = step + MAX_CALM_STEPS; step % 10 > 0 || !isSettled(last); step++) {
                Promises.check(
                        8,
                        step < end && (isHarmed() || !last.dead),
                        () -> "a new job with no state cannot commit the log");
                last = last.dead ? start(false) : last;
                last.step();
                clients.get(random.nextInt(clients.size())).step(false);
                if (isHarmed() && (damageMet || step % 200 == 0)) {
                    damageMet = false;
                    operator.repair();
                    // Its upkeep tells an idle owner of a repair's claim.
                    Optional.ofNullable(last.owner)
                            .filter(owner -> !isCurrent(owner))
                            .ifPresent(TopicOwner::replaced);
                }
            }
            for (int end = step + MAX_CALM_STEPS; eraser != null && !eraser.step(last, false); step++) {
                Promises.check(12, step < end, () -> "an erasure is never finished");
                last.step();
            }
            if (eraser != null) {
                eraser.checkLake();
            }
            if (isHarmed()) {
                promises.checkHarmedLake(store, lastDecision());
            }
            neighbours.checkLake();
            if (!isHarmed()) {
                checkNothingIsPinned(last);
            }
            if (compacts && !isHarmed()) {
                promises.checkLiveFiles(store);
            }
            if (!upkeepers.isEmpty()) {
                isSound = true;
                upkeepers.get(0).finish(last);
            }
            if (operator == null || !operator.hasHarmed) {
                promises.checkLake(store);
            }
            if (observers != null) {
                observers.check();
            }
        } finally {
            jobs.forEach(Job::close);
            upkeepers.forEach(Upkeeper::close);
            Optional.ofNullable(operator).ifPresent(Operator::close);
            Optional.ofNullable(eraser).ifPresent(Eraser::close);
        }
    }

    /** With all committed, one round must leave only the last chunk of the one log that is open. */
    private void checkNothingIsPinned(Job last) throws IOException {
        last.owner.taskLog().trim();
        List<String> left = store.list(Layout.SHARED_LOGS).stream()
                .filter(file -> file.bytes() > 0 && file.name().endsWith(".log"))
                .map(Store.Entry::path)
                .toList();
        Promises.check(9, left.size() <= 1, () -> "the logs still have " + left);
    }

    private boolean isSettled(Job job) throws IOException {
        if (job.owner == null
                || job.owner.ended().isDone()
                || !clients.stream().allMatch(Client::isDone)
                || !isCurrent(job.owner)) {
            return false;
        }
        try {
            for (String topic : Neighbours.TOPICS) {
                TopicOwner neighbour = job.neighbours.get(topic);
                if (neighbour == null || neighbour.ended().isDone() || !isCommitted(topic, neighbour)) {
                    return false;
                }
            }
            return isCommitted(TOPIC, job.owner) && (!isHarmed() || (operator.repair() && isCurrent(job.owner)));
        } catch (CorruptLakeException e) {
            closed(e);
            return false;
        }
    }

    /** An entry with no messages pins its chunk like any other, until the next commit. */
    private boolean isCommitted(String topic, TopicOwner owner) throws IOException {
        Decisions decisions = lake.decisions(topic);
        Decision last = decisions.last().orElseThrow();
        LogMark head = owner.head().mark();
        return decisions.covers(last, head) && (isHarmed() || last.mark().entries() >= head.entries());
    }

    /** Call after a change behind the lake's back, since it remembers what it has read. */
    void forget() {
        lake = new Lake(store);
    }

    boolean isHarmed() {
        return operator != null && operator.hasHarmed && !isSound;
    }

    void closed(CorruptLakeException cause) {
        Promises.check(5, isHarmed(), cause::getMessage);
        count("damage met");
        damageMet = true;
        trace(List.of(cause.getMessage()));
    }

    boolean isCurrent(TopicOwner owner) {
        try {
            return lastDecision().epoch() == owner.epoch();
        } catch (UncheckedIOException | NoSuchElementException harmed) {
            return false;
        }
    }

    /** The lake's last decision does not tell this while a later claim is lost. */
    boolean wasNeverReplaced(TopicOwner owner) {
        return isCurrent(owner)
                && jobs.stream().noneMatch(job -> job.owner != null && job.owner.epoch() > owner.epoch());
    }

    List<String> inOrderOfWriting(List<String> paths) {
        return paths.stream().sorted(Comparator.comparing(orderOfWriting::get)).toList();
    }

    /** {@code -Dweir.trace=true} prints what happens in a seed. */
    void trace(List<String> lines) {
        if (TRACE) {
            lines.forEach(line -> System.out.println(step + " " + line));
        }
    }

    private void operate() {
        try {
            if (!isUnrepaired && pauseDepth == 0) {
                isUnrepaired = true;
                operator.harm();
            } else if (operator.repair() && pauseDepth == 0) {
                isUnrepaired = false;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void step() {
        step++;
        neighbours.readAnswers();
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
            Optional.ofNullable(operator).ifPresent(Operator::kill);
            Optional.ofNullable(eraser).ifPresent(Eraser::kill);
            store.cutPower();
        } else if (random.nextInt(30) == 0 && !delayed.isEmpty() && pauseDepth == 0) {
            happen();
        } else if (operator != null && step > 80 && random.nextInt(70) == 0) {
            operate();
        } else if (!upkeepers.isEmpty() && random.nextInt(operator != null ? 100 : compacts ? 20 : 40) == 0) {
            pick(upkeepers).step();
        } else if (eraser != null && random.nextInt(15) == 0) {
            eraser.step(anyOwner(), true);
        } else if (observers != null && random.nextInt(10) == 0) {
            query();
        } else if (random.nextInt(6) == 0) {
            // Only a topic that has been idle for a while is complete beyond its messages.
            pick(clients).step(observers == null || step % 500 < 100);
        } else {
            pick(awake).step();
        }
    }

    private void query() {
        try {
            observers.query();
            neighbours.query();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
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
        pause(job, () -> random.nextInt(10) == 0 ? random.nextInt(400) : 0);
    }

    void pauseLong(Job job) {
        pause(job, () -> 300 + random.nextInt(900));
    }

    void pause(Job job, IntSupplier length) {
        if (pauseDepth < 2 && emptiedAt < 0) {
            pauseDepth++;
            job.paused = true;
            for (int steps = length.getAsInt(); steps > 0; steps--) {
                step();
            }
            job.paused = false;
            pauseDepth--;
        }
    }

    void stepUpkeepers() {
        upkeepers.forEach(Upkeeper::step);
        if (eraser != null) {
            eraser.step(anyOwner(), true);
        }
    }

    boolean hasOtherOwner(Job job) {
        return jobs.stream()
                .anyMatch(other -> !other.equals(job) && !other.dead && !other.paused && other.owner != null);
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

    boolean isStormy() {
        return !calm && emptiedAt < 0;
    }

    boolean fault(int oneIn) {
        return !calm && random.nextInt(oneIn) == 0;
    }

    void later(Delayed event) {
        delayed.add(event);
    }

    void count(String event) {
        events.merge(event, 1, Integer::sum);
        trace(List.of(event));
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

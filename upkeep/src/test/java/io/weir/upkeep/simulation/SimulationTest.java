package io.weir.upkeep.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs the real log, commit and repair rules through seeded faults. {@code -Dweir.seeds=N} tries more of them, and
 * {@code -Dweir.seeds.from=N} others.
 */
class SimulationTest {
    private static final int SEEDS = Integer.getInteger("weir.seeds", 160);
    private static final int FIRST_SEED = Integer.getInteger("weir.seeds.from", 0);
    private static final int MAX_ROUNDS = 10;

    private interface Scenario {
        void run(Simulation simulation) throws IOException;
    }

    /**
     * Even seeds have a folder, and odd ones a bucket. A simulation that never reaches a fault proves nothing about it, so
     * further seeds are tried until each wanted event has happened.
     */
    private static void simulate(int seeds, Scenario scenario, String... wanted) {
        Map<String, Integer> events = new ConcurrentSkipListMap<>();
        int done = 0;
        do {
            IntStream.range(done, done + seeds).parallel().forEach(index -> run(FIRST_SEED + index, scenario, events));
            done += seeds;
        } while (done < MAX_ROUNDS * seeds && !events.keySet().containsAll(List.of(wanted)));
        System.out.println(done + " seeds: " + events);
        assertThat(events.keySet()).isNotEmpty().containsAll(List.of(wanted));
    }

    private static void run(int seed, Scenario scenario, Map<String, Integer> events) {
        try {
            Simulation simulation = new Simulation(seed, seed % 2 == 0, Sabotage.NONE);
            scenario.run(simulation);
            simulation.events.forEach((event, count) -> events.merge(event, count, Integer::sum));
        } catch (AssertionError | RuntimeException | IOException e) {
            throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
        }
    }

    @Test
    void thePromisesHoldThroughEveryFault() {
        simulate(
                SEEDS / 2,
                Simulation::run,
                "crash before a write",
                "crash after a write",
                "write timed out and landed",
                "write timed out and landed later",
                "checkpoint notice lost",
                "checkpoint abandoned",
                "old owner woke after its log was trimmed",
                "owner fenced",
                "run superseded",
                "resend answered as duplicate",
                "out of memory",
                "out of memory in an append",
                "topic restarted alone",
                "a restart waited for a write",
                "entries were moved out of a shared log");
    }

    @Test
    void theyHoldThroughManyBriefStorms() {
        simulate(SEEDS, simulation -> simulation.brief().run(), "owner fenced");
    }

    @Test
    void theyHoldBesideBackfillsRetentionAndAudits() {
        simulate(
                SEEDS / 8,
                simulation -> simulation.withUpkeep().run(),
                "backfill committed",
                "backfill was overtaken",
                "files retired",
                "upkeep crashed",
                "upkeep was replaced",
                "audit ended",
                "audit met an unfinished commit");
    }

    @Test
    void theyHoldBesideMergesSummariesAndTheDeletionOfHistory() {
        simulate(
                SEEDS / 8,
                simulation -> simulation.withCompaction().run(),
                "files merged",
                "merge was overtaken",
                "manifests deleted",
                "backfill committed",
                "files retired",
                "upkeep crashed");
    }

    @Test
    void noErasedMessageComesBack() {
        simulate(
                SEEDS / 8,
                simulation -> simulation.withErasures().run(),
                "messages erased",
                "erasure crashed",
                "upkeep met an erasure",
                "files merged",
                "backfill committed");
    }

    @Test
    void completenessAndFreshQueriesHoldThoughClocksDifferAndJump() {
        simulate(
                SEEDS / 4,
                simulation -> simulation.withObservers().run(),
                "complete beyond the last message",
                "replayed",
                "the log was queried",
                "a held topic was queried",
                "a slice was committed before it was read",
                "owner fenced");
    }

    @Test
    void whatIsLostToDamageIsReportedAndARepairLeavesTheLakeSound() {
        simulate(
                SEEDS,
                simulation -> simulation.withDamage().run(),
                "bit flipped in /log/",
                "file lost from /log/",
                "file lost from /decisions/",
                "file lost from /segments/",
                "loss reported",
                "damage met",
                "repair was cut short");
    }

    @Test
    void jobsWhoseLakeIsEmptiedTakeNothingMore() {
        simulate(SEEDS / 4, Simulation::runUntilEmptied);
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void aPromiseBreaksWithoutEachFence(Sabotage sabotage) {
        assertThatThrownBy(() -> {
                    for (int seed = 0; seed < 200; seed++) {
                        Simulation simulation = new Simulation(
                                seed,
                                sabotage == Sabotage.NO_CLOSING_MARKER
                                        || sabotage == Sabotage.EACH_CLOSER_HAS_ITS_OWN_END,
                                sabotage);
                        switch (sabotage) {
                            case NO_FLOOR -> simulation.withCompaction().run();
                            case NO_CLOCK_FLOOR -> simulation.withObservers().run();
                            case NO_END_OF_ERASURE -> simulation.withErasures().run();
                            default -> simulation.run();
                        }
                    }
                })
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("promise ")
                .satisfies(broken -> System.out.println(sabotage + ": " + broken.getMessage()));
    }
}

package io.weir.upkeep.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Map;
import java.util.Set;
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

    private interface Scenario {
        void run(Simulation simulation) throws IOException;
    }

    /** Even seeds have a folder, and odd ones a bucket. A simulation that never reaches a fault proves nothing about it. */
    private static Set<String> events(int seeds, Scenario scenario) {
        Map<String, Integer> events = new ConcurrentSkipListMap<>();
        IntStream.range(FIRST_SEED, FIRST_SEED + seeds).parallel().forEach(seed -> {
            try {
                Simulation simulation = new Simulation(seed, seed % 2 == 0, Sabotage.NONE);
                scenario.run(simulation);
                simulation.events.forEach((event, count) -> events.merge(event, count, Integer::sum));
            } catch (AssertionError | RuntimeException | IOException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
        });
        System.out.println(seeds + " seeds: " + events);
        return events.keySet();
    }

    @Test
    void thePromisesHoldThroughEveryFault() {
        assertThat(events(SEEDS / 2, Simulation::run))
                .contains(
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
                        "topic restarted alone");
    }

    @Test
    void theyHoldBesideBackfillsRetentionAndAudits() {
        assertThat(events(SEEDS / 8, simulation -> simulation.withUpkeep().run()))
                .contains(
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
        assertThat(events(SEEDS / 8, simulation -> simulation.withCompaction().run()))
                .contains(
                        "files merged",
                        "merge was overtaken",
                        "manifests deleted",
                        "backfill committed",
                        "files retired",
                        "upkeep crashed");
    }

    @Test
    void whatIsLostToDamageIsReportedAndARepairLeavesTheLakeSound() {
        assertThat(events(SEEDS, simulation -> simulation.withDamage().run()))
                .contains(
                        "bit flipped in /log/",
                        "file lost from /log/",
                        "file lost from /decisions/",
                        "file lost from /segments/",
                        "loss reported",
                        "damage met",
                        "repair was cut short");
    }

    /** A fenced owner's late entries follow its stopper, the next log is trimmed, and then the last decision is damaged. */
    @Test
    void entriesThatWereNeverAcknowledgedStayOutOfARebuiltTopic() throws IOException {
        Simulation simulation = new Simulation(3917, false, Sabotage.NONE).withDamage();

        simulation.run();

        assertThat(simulation.events).containsKey("bit flipped in /decisions/");
    }

    @Test
    void jobsWhoseLakeIsEmptiedTakeNothingMore() {
        assertThat(events(SEEDS / 4, Simulation::runUntilEmptied)).isNotEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void aPromiseBreaksWithoutEachFence(Sabotage sabotage) {
        assertThatThrownBy(() -> {
                    for (int seed = 0; seed < 200; seed++) {
                        Simulation simulation = new Simulation(seed, sabotage == Sabotage.NO_CLOSING_MARKER, sabotage);
                        (sabotage == Sabotage.NO_FLOOR ? simulation.withCompaction() : simulation).run();
                    }
                })
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("promise ")
                .satisfies(broken -> System.out.println(sabotage + ": " + broken.getMessage()));
    }
}

package io.weir.upkeep.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the real log and commit rules through seeded faults. {@code -Dweir.seeds=N} tries more of them. */
class SimulationTest {
    private static final int SEEDS = Integer.getInteger("weir.seeds", 80);

    @ParameterizedTest(name = "store can append: {0}")
    @ValueSource(booleans = {true, false})
    void thePromisesHoldThroughEveryFault(boolean canAppend) throws IOException {
        Map<String, Integer> events = new TreeMap<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            Simulation simulation = new Simulation(seed, canAppend, Sabotage.NONE);
            try {
                simulation.run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
            simulation.events.forEach((event, count) -> events.merge(event, count, Integer::sum));
        }
        System.out.println(SEEDS + " seeds, can append " + canAppend + ": " + events);
        // A simulation that never reaches a fault proves nothing about it.
        assertThat(events)
                .containsKeys(
                        "crash before a write",
                        "crash after a write",
                        "write timed out and landed",
                        "write timed out and landed later",
                        "checkpoint notice lost",
                        "checkpoint abandoned",
                        "old owner woke after its log was trimmed",
                        "owner fenced",
                        "run superseded",
                        "resend answered as duplicate");
    }

    @ParameterizedTest(name = "store can append: {0}")
    @ValueSource(booleans = {true, false})
    void theyHoldBesideBackfillsRetentionAndAudits(boolean canAppend) throws IOException {
        Map<String, Integer> events = new TreeMap<>();
        for (int seed = 0; seed < SEEDS / 4; seed++) {
            Simulation simulation = new Simulation(seed, canAppend, Sabotage.NONE).withUpkeep();
            try {
                simulation.run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
            simulation.events.forEach((event, count) -> events.merge(event, count, Integer::sum));
        }
        System.out.println(SEEDS / 4 + " seeds with upkeep, can append " + canAppend + ": " + events);
        assertThat(events)
                .containsKeys(
                        "backfill committed",
                        "backfill was overtaken",
                        "files retired",
                        "upkeep crashed",
                        "upkeep was replaced",
                        "audit ended",
                        "audit met an unfinished commit");
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void aPromiseBreaksWithoutEachFence(Sabotage sabotage) {
        assertThatThrownBy(() -> {
                    for (int seed = 0; seed < SEEDS; seed++) {
                        new Simulation(seed, sabotage == Sabotage.NO_CLOSING_MARKER, sabotage).run();
                    }
                })
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("promise ")
                .satisfies(broken -> System.out.println(sabotage + ": " + broken.getMessage()));
    }
}

package io.weir.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;

/** Waits on conditions, with a deadline that a busy machine meets too. */
public final class Wait {
    private Wait() {}

    public static void until(String what, Callable<Boolean> condition) throws Exception {
        until(what, Duration.ofMillis(50), condition);
    }

    /** For a condition that is costly to ask. */
    public static void until(String what, Duration between, Callable<Boolean> condition) throws Exception {
        Instant deadline = Instant.now().plusSeconds(180);
        while (!condition.call()) {
            assertThat(Instant.now()).as("waiting until %s", what).isBefore(deadline);
            Thread.sleep(between.toMillis());
        }
    }
}

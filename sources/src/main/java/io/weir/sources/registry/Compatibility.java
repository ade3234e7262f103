package io.weir.sources.registry;

import io.weir.views.schema.PayloadSchema;
import java.util.ArrayList;
import java.util.List;

/** What a subject asks of its next version. */
public enum Compatibility {
    NONE,
    BACKWARD,
    BACKWARD_TRANSITIVE,
    FORWARD,
    FORWARD_TRANSITIVE,
    FULL,
    FULL_TRANSITIVE;

    /** Whether that holds against every earlier version, and not only the latest. */
    boolean isTransitive() {
        return name().endsWith("TRANSITIVE");
    }

    List<String> problems(PayloadSchema next, PayloadSchema earlier) {
        if (this == NONE) {
            return List.of();
        }
        if (next.source().language() != earlier.source().language()) {
            return List.of("it is " + next.source().language() + ", and that is "
                    + earlier.source().language());
        }
        List<String> problems = new ArrayList<>();
        try {
            if (this != FORWARD && this != FORWARD_TRANSITIVE) {
                next.problemsReading(earlier)
                        .forEach(problem -> problems.add("it cannot read that one's data: " + problem));
            }
            if (this != BACKWARD && this != BACKWARD_TRANSITIVE) {
                earlier.problemsReading(next)
                        .forEach(problem -> problems.add("that one cannot read its data: " + problem));
            }
        } catch (StackOverflowError e) {
            problems.add("they are nested too deeply to be compared");
        }
        return problems;
    }
}

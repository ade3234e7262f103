package io.weir.cli;

import io.weir.api.Verdict;
import java.util.concurrent.atomic.LongAdder;

/** Counts the verdicts of one {@code weir publish}. */
final class VerdictCounts {
    private final LongAdder stored = new LongAdder();
    private final LongAdder duplicate = new LongAdder();
    private final LongAdder rejected = new LongAdder();

    void add(Verdict verdict) {
        (verdict instanceof Verdict.Stored ? stored : verdict instanceof Verdict.Duplicate ? duplicate : rejected)
                .increment();
    }

    long total() {
        return stored.sum() + duplicate.sum() + rejected.sum();
    }

    boolean anyRejected() {
        return rejected.sum() > 0;
    }

    String summary() {
        return stored.sum() + " stored, " + duplicate.sum() + " duplicate, " + rejected.sum() + " rejected";
    }
}

package io.weir.lake.commit;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.decision.RetentionProgress;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.segment.Staging;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Commits an owner's backfills and removals. They take numbers in the same chain as the committer's decisions, so the
 * two need no lock, and whoever comes next finishes one that was left halfway. Safe for many threads.
 */
public final class AmendmentCommitter {
    private final Lake lake;
    private final String topic;
    private final long epoch;
    private final InstantSource clock;
    private final Runnable onFinished;
    private final Decisions decisions;

    public AmendmentCommitter(Lake lake, String topic, long epoch, InstantSource clock, Runnable onFinished) {
        this.lake = lake;
        this.topic = topic;
        this.epoch = epoch;
        this.clock = clock;
        this.onFinished = onFinished;
        this.decisions = lake.decisions(topic);
    }

    public String topic() {
        return topic;
    }

    /** What is left here after a crash is swept by the topic's next owner. */
    public Staging staging() {
        return new Staging(lake.store(), topic, epoch);
    }

    /** The last decision, finished. Throws {@link ReplacedException} if it is a later owner's. */
    public Decision last() throws IOException {
        Decision last = decisions.last().orElseThrow();
        decisions.finish(last);
        if (last.epoch() != epoch) {
            throw new ReplacedException(topic);
        }
        // Each decision here would make a later job start its claim again.
        lake.runs().check(last.run());
        return last;
    }

    /** After any exception but {@link ReplacedException} the amendment may yet take effect. */
    public void commit(Plan plan) throws IOException {
        while (true) {
            Decision last = last();
            Optional<Amendment> amendment = plan.after(last);
            if (amendment.isEmpty()) {
                return;
            }
            Decision next = decision(last, amendment.get());
            if (decisions.decide(next)) {
                decisions.finish(next);
                onFinished.run();
                return;
            }
        }
    }

    private Decision decision(Decision last, Amendment amendment) {
        Manifest manifest =
                amendment.backfilled().isEmpty() && amendment.removed().isEmpty()
                        ? null
                        : new Manifest(
                                topic,
                                last.commit() + 1,
                                clock.instant(),
                                last.nextOffsets(),
                                List.of(),
                                amendment.backfilled(),
                                amendment.removed());
        Map<String, RetentionProgress> retired = new TreeMap<>(Objects.requireNonNullElse(last.retired(), Map.of()));
        retired.putAll(amendment.retired());
        return new Decision(
                last.number() + 1,
                last.run(),
                last.epoch(),
                last.owner(),
                last.door(),
                manifest == null ? last.commit() : manifest.commit(),
                last.nextOffsets(),
                last.mark(),
                last.logs(),
                last.receipts(),
                amendment.moves(),
                manifest,
                retired.isEmpty() ? null : retired);
    }

    /** Says what is still to be changed. It is asked again whenever another decision comes first, so it must be quick. */
    public interface Plan {
        Optional<Amendment> after(Decision last) throws IOException;
    }
}

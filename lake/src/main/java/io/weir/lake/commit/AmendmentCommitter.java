package io.weir.lake.commit;

import io.weir.lake.Lake;
import io.weir.lake.decision.Damage;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.layout.Layout;
import io.weir.lake.segment.Staging;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Commits an owner's backfills, merges, summaries and removals. They take numbers in the same chain as the committer's decisions, so the
 * two need no lock, and whoever comes next finishes one that was left halfway. Safe for many threads.
 */
public final class AmendmentCommitter {
    private final Lake lake;
    private final String topic;
    private final long epoch;
    private final InstantSource clock;
    private final Runnable onFinished;
    private final boolean ofJob;
    private final Decisions decisions;
    private final AtomicLong erasure = new AtomicLong();

    public AmendmentCommitter(Lake lake, String topic, long epoch, InstantSource clock, Runnable onFinished) {
        this(lake, topic, epoch, clock, onFinished, true);
    }

    /** One that belongs to no job, and so goes on though a later job has started. */
    public static AmendmentCommitter forRepair(Lake lake, String topic, long epoch, InstantSource clock) {
        return new AmendmentCommitter(lake, topic, epoch, clock, () -> {}, false);
    }

    private AmendmentCommitter(
            Lake lake, String topic, long epoch, InstantSource clock, Runnable onFinished, boolean ofJob) {
        this.lake = lake;
        this.ofJob = ofJob;
        this.topic = topic;
        this.epoch = epoch;
        this.clock = clock;
        this.onFinished = onFinished;
        this.decisions = lake.decisions(topic);
    }

    public String topic() {
        return topic;
    }

    /** What is left here after a crash is swept by the topic's next owner. Call {@link #last} first, and read files afterwards. */
    public Staging staging() {
        return Staging.ofUpkeep(lake.store(), topic, epoch, erasure.get());
    }

    /** The last decision, finished. Throws {@link ReplacedException} if it is a later owner's. */
    public Decision last() throws IOException {
        Decision last = decisions
                .last()
                .orElseThrow(() -> new CorruptLakeException(Layout.privateTopic(topic), "has no decisions"));
        decisions.finish(last);
        if (last.epoch() != epoch) {
            throw new ReplacedException(topic);
        }
        if (ofJob) {
            // Each decision here would make a later job start its claim again.
            lake.runs().check(last.run());
        }
        erasure.accumulateAndGet(last.lastErasure(), Math::max);
        return last;
    }

    /** Returns false if the plan had nothing to change. After any exception but {@link ReplacedException} it may yet take effect. */
    public boolean commit(Plan plan) throws IOException {
        while (true) {
            Decision last = last();
            Optional<Amendment> amendment = plan.after(last);
            if (amendment.isEmpty()) {
                return false;
            }
            List<String> outdated = amendment.get().moves().keySet().stream()
                    .filter(path -> Staging.erasureOf(path).orElse(Long.MAX_VALUE) < last.lastErasure())
                    .toList();
            if (!outdated.isEmpty()) {
                lake.store().deleteAll(outdated);
                throw new ErasedMeanwhileException(topic);
            }
            Decision next = amendment.get().after(last, topic, clock.instant());
            if (decisions.decide(next)) {
                decisions.finish(next);
                onFinished.run();
                return true;
            }
        }
    }

    /** The latest erasure whose end it has seen. This takes no reading. */
    public long lastErasure() {
        return erasure.get();
    }

    /** The topic's files as of the last decision, or later. */
    public Inventory inventory() throws IOException {
        return inventory(last());
    }

    /** For a plan. If it is of a later commit, the plan's decision will be refused anyway. */
    public Inventory inventory(Decision last) throws IOException {
        return lake.inventory(topic).atLeast(last.commit());
    }

    /** Leaves word of a file that cannot be read, for status and for the next repair. Unless it has been retired since. */
    public void report(Fault fault) throws IOException {
        commit(last -> {
            String path = Layout.withinTopic(topic, fault.path());
            Decision next = last.next().damaged(Damage.of(fault)).build();
            boolean news = next.damage().size() > last.damage().size()
                    && last.damage().stream().noneMatch(known -> known.path().equals(fault.path()))
                    && !inventory(last).find(List.of(path)).isEmpty();
            if (news) {
                OperatorLog.warn("topic " + topic + " is damaged: " + fault + "; run weir repair");
            }
            return news ? Optional.of(Amendment.of(state -> state.damaged(Damage.of(fault)))) : Optional.empty();
        });
    }

    /** Says what is still to be changed. It is asked again whenever another decision comes first, so it must be quick. */
    public interface Plan {
        Optional<Amendment> after(Decision last) throws IOException;
    }
}

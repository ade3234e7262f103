package io.weir.lake.commit;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.DecisionBuilder;
import io.weir.lake.decision.Decisions;
import io.weir.lake.decision.Hold;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.resend.KeyRunFiles;
import io.weir.lake.resend.Receipt;
import io.weir.lake.resend.ReceiptFiles;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Commits one topic: decide, move the files, write the manifest, trim the log. Each attempt starts from the lake's
 * last decision, so it does not matter how far the one before came, or whether a write that failed has landed.
 */
final class TopicCommitter {
    private final Lake lake;
    private final String topic;
    private final Decisions decisions;
    private final InstantSource clock;
    private final Duration resendWindow;
    private final Runnable onFinished;

    /** One for each checkpoint while commits fail. The limit on uncommitted log bounds them. */
    private final Queue<Proposal> pending = new ConcurrentLinkedQueue<>();

    private long heldEpoch;
    private long tidied;
    private long sweptBefore;

    TopicCommitter(Lake lake, String topic, InstantSource clock, Duration resendWindow, Runnable onFinished) {
        this.lake = lake;
        this.topic = topic;
        this.decisions = lake.decisions(topic);
        this.clock = clock;
        this.resendWindow = resendWindow;
        this.onFinished = onFinished;
    }

    void add(Proposal proposal) {
        pending.add(proposal);
    }

    /** Commits what is pending now. What comes meanwhile waits for the next call, so that other topics get their turn. */
    void commit() throws IOException {
        // Taken first: an owner claims before it emits, so none of these is of an epoch later than the decision's.
        List<Proposal> waiting = new ArrayList<>(pending);
        while (true) {
            waiting.retainAll(pending);
            Decision last = decisions.last().orElseThrow();
            finish(last);
            List<Proposal> ready = select(waiting, last);
            if (ready.isEmpty()) {
                return;
            }
            Proposal proposal = Proposal.merge(ready);
            Optional<List<Long>> nextOffsets = nextOffsets(last, proposal);
            if (proposal.failure() != null) {
                decisions.decide(last.next().failed(proposal.failure()).build());
            } else if (nextOffsets.isPresent()) {
                decisions.decide(decision(last, proposal, nextOffsets.get()));
            } else {
                String discontinuity = "the staged segments "
                        + proposal.segments().stream()
                                .map(Manifest.Segment::range)
                                .toList() + " do not lead from the committed offsets " + last.nextOffsets()
                        + " to a total of " + proposal.mark().messages() + " messages";
                OperatorLog.warn("topic " + topic + ": " + discontinuity + "; it replays its log");
                decisions.decide(last.next().failed(discontinuity).build());
            }
        }
    }

    private void finish(Decision decision) throws IOException {
        if (tidied == decision.number()) {
            return;
        }
        decisions.finish(decision);
        if (decision.failure() == null) {
            onFinished.run();
        }
        decisions.trim(decision);
        long oldestLog = decision.logs().get(0).epoch();
        if (sweptBefore != oldestLog) {
            decisions.sweep(decision);
            sweptBefore = oldestLog;
        }
        tidied = decision.number();
    }

    /** Drops the proposals that are decided, stale or held, and returns those to commit next. */
    private List<Proposal> select(List<Proposal> waiting, Decision last) throws IOException {
        List<Proposal> ready = new ArrayList<>();
        for (Proposal proposal : waiting) {
            boolean current = proposal.epoch() == last.emission() && last.failure() == null;
            if (current && heldEpoch != last.emission() && proposal.failure() != null) {
                return ready.isEmpty() ? List.of(proposal) : ready;
            }
            Hold hold = proposal.hold();
            if (current && hold != null && heldEpoch != last.emission()) {
                if (!ready.isEmpty()) {
                    break;
                }
                decisions.save(hold);
                heldEpoch = last.emission();
                OperatorLog.warn(hold.describe(topic));
            }
            if (!current || heldEpoch == last.emission()) {
                // The last decision is finished, so no decision still needs these.
                lake.store().deleteAll(List.copyOf(proposal.moves().keySet()));
                pending.remove(proposal);
            } else if (proposal.mark().entries() <= last.mark().entries()) {
                pending.remove(proposal);
            } else {
                ready.add(proposal);
            }
        }
        return ready;
    }

    /** The offsets after the proposal, if it holds exactly the messages between the decision and its own mark. */
    private static Optional<List<Long>> nextOffsets(Decision last, Proposal proposal) {
        List<Long> offsets = new ArrayList<>(last.nextOffsets());
        for (Manifest.Segment segment : proposal.segments()) {
            if (offsets.set(segment.partition(), segment.lastOffset() + 1) != segment.firstOffset()) {
                return Optional.empty();
            }
        }
        long total = offsets.stream().mapToLong(Long::longValue).sum();
        return total == proposal.mark().messages() ? Optional.of(offsets) : Optional.empty();
    }

    private Decision decision(Decision last, Proposal proposal, List<Long> nextOffsets) throws IOException {
        long number = last.number() + 1;
        long forgetBefore = proposal.mark().timeMicros() - TimeUnit.MICROSECONDS.convert(resendWindow);
        Map<Boolean, List<Receipt>> areKeys =
                Receipt.decodeAll(proposal.receipts()).stream().collect(Collectors.partitioningBy(Receipt::isKey));
        DecisionBuilder next = last.next()
                .mark(proposal.mark())
                .receipts(
                        new ReceiptFiles(lake.store(), topic)
                                .extend(last.receipts(), requireNonNull(areKeys.get(false)), number, forgetBefore),
                        new KeyRunFiles(lake.store(), topic)
                                .extend(last.keys(), requireNonNull(areKeys.get(true)), number, forgetBefore));
        if (!proposal.segments().isEmpty()) {
            Instant ingestedUntil = Instant.EPOCH.plus(proposal.mark().timeMicros(), ChronoUnit.MICROS);
            next.commit(
                    new Manifest(
                            topic,
                            last.commit() + 1,
                            clock.instant(),
                            nextOffsets,
                            proposal.segments(),
                            proposal.backfilled(),
                            List.of(),
                            ingestedUntil,
                            List.of(),
                            List.of(),
                            null,
                            last.summary() == 0 ? null : last.summary(),
                            null,
                            null),
                    proposal.moves());
        }
        return next.build();
    }
}

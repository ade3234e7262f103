package io.weir.upkeep.repair;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.DecisionBuilder;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.LogMark;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.resend.KeyRun;
import io.weir.lake.resend.KeyRunFiles;
import io.weir.lake.resend.Receipt;
import io.weir.lake.resend.ReceiptFiles;
import io.weir.lake.salvage.LogSalvage;
import io.weir.lake.store.Store;
import io.weir.upkeep.audit.StateAudit;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Works out a topic's state from an earlier decision and what the lake has gained since, when the last is lost. */
final class DecisionRebuilder {
    private final RepairRun run;
    private final Lake lake;
    private final String topic;
    private final Chain<Manifest> manifests;
    private final ReceiptFiles receiptFiles;
    private final Decision base;

    DecisionRebuilder(RepairRun run, Lake lake, Decision base) {
        this.run = run;
        this.lake = lake;
        this.topic = run.topic;
        this.manifests = lake.manifests(topic);
        this.receiptFiles = new ReceiptFiles(lake.store(), topic);
        this.base = base;
    }

    /** The base as the later manifests leave it, or nothing if one that it needs cannot be read. */
    Optional<Decision> catchUp(Fault fault) throws IOException {
        Decision state = base;
        long timeMicros = base.mark().timeMicros();
        try {
            if (base.commit() == 0
                    && !lake.store().list(Layout.summaries(topic)).isEmpty()) {
                // Without its floor, deleted history would look like none.
                manifests.read(1);
            }
            if (base.manifest() == null
                    && base.commit() > 0
                    && !manifests.read(base.commit()).leadsTo(base.nextOffsets())) {
                throw new CorruptLakeException(manifests.path(base.commit()), "has other offsets than its decision");
            }
            while (manifests.has(state.commit() + 1) || manifests.has(state.commit() + 2)) {
                Manifest next = manifests.read(state.commit() + 1);
                if (!continues(state, next)) {
                    break;
                }
                state = state.next().follow(next).build();
                timeMicros = Math.max(
                        timeMicros,
                        next.ingestedUntil() == null
                                ? 0
                                : ChronoUnit.MICROS.between(Instant.EPOCH, next.ingestedUntil()));
            }
        } catch (CorruptLakeException e) {
            run.cannot(e.fault(), "restore it from a copy of the lake");
            return Optional.empty();
        }
        run.remedy(
                fault,
                "rebuild the topic's state from commit " + state.commit()
                        + " and its log. A resend from that time may be stored twice");
        long messages = Arrays.stream(state.nextOffsetsArray()).sum();
        return Optional.of(state.next()
                .mark(new LogMark(base.mark().entries(), messages, base.mark().bytes(), timeMicros))
                .build());
    }

    /** If not, it is left over from another lake that was in this place. */
    private static boolean continues(Decision state, Manifest next) {
        if (next.endsTopic()) {
            return true;
        }
        long[] offsets =
                state.nextOffsets().isEmpty() ? new long[next.nextOffsets().size()] : state.nextOffsetsArray();
        for (Manifest.Segment segment : next.segments()) {
            if (segment.partition() >= offsets.length || segment.firstOffset() != offsets[segment.partition()]) {
                return false;
            }
            offsets[segment.partition()] = segment.lastOffset() + 1;
        }
        return Arrays.stream(offsets).boxed().toList().equals(next.nextOffsets());
    }

    /** The claim that follows the empty decision {@code passed}. */
    Decision claim(Decision caughtUp, long passed) throws IOException {
        Decision state = withLaterReceipts(caughtUp.next().number(passed)).build();
        long[] seen = LogSalvage.seenByGroups(lake, topic, state.nextOffsets().size());
        setAsideUncommitted(state, seen);
        LogSalvage.Result saved = new LogSalvage(lake, topic, state, run.applies).ofAllLogs(base, seen);
        DecisionBuilder claim = saved.after(state).claim(lake.runs().last(), base.door(), saved.head());
        if (run.applies) {
            dropReceipts(claim, state, StateAudit.ofReceipts(lake, topic, state).keySet(), saved.head());
        } else if (saved.damage() != null) {
            run.gone("the topic", saved.damage().lost());
        }
        return claim.build();
    }

    private DecisionBuilder withLaterReceipts(DecisionBuilder state) throws IOException {
        List<String> names = new ArrayList<>(base.receipts());
        List<KeyRun> runs = new ArrayList<>(base.keys());
        for (Store.Entry file : receiptFiles.writtenAfter(base.number())) {
            KeyRunFiles.asRun(file, ChronoUnit.MICROS.between(Instant.EPOCH, run.clock.instant()))
                    .ifPresentOrElse(runs::add, () -> names.add(file.name()));
        }
        return state.receipts(names, runs);
    }

    /** The log will bring their rows again. Their names tell which offsets were given, should it have lost them. */
    private void setAsideUncommitted(Decision state, long[] seen) throws IOException {
        List<Store.Entry> files = new ArrayList<>(lake.store().list(Layout.topic(topic)));
        files.addAll(lake.store().list(Layout.privateTopic(topic) + "/segments"));
        for (Store.Entry file : files) {
            Optional<SegmentRange> range = SegmentRange.ofPath(file.path())
                    .filter(named -> named.partition() < seen.length
                            && named.lastOffset() >= state.nextOffsets().get(named.partition()));
            range.ifPresent(
                    named -> seen[named.partition()] = Math.max(seen[named.partition()], named.lastOffset() + 1));
            boolean laterManifest = file.path().startsWith(Layout.topic(topic) + "/commits/")
                    && file.path().compareTo(manifests.path(state.commit())) > 0;
            if ((range.isPresent() || laterManifest)
                    && run.remedy(new Fault(file.path(), "is in no commit"), "set it aside")) {
                run.setAside(file.path());
            }
        }
    }

    /** Leaves those files out of a claim, and lets producers go on though their last receipts may be gone. */
    void dropReceipts(DecisionBuilder claim, Decision state, Set<String> unreadable, LogMark head) throws IOException {
        for (String name : unreadable) {
            run.setAside(receiptFiles.path(name));
        }
        List<String> kept = state.receipts().stream()
                .filter(name -> !unreadable.contains(name))
                .toList();
        claim.receipts(
                receiptFiles.extend(
                        kept, Receipt.decodeAll(Receipt.encodedLoss(head.timeMicros())), state.number() + 1, 0),
                state.keys().stream()
                        .filter(keys -> !unreadable.contains(keys.name()))
                        .toList());
    }
}

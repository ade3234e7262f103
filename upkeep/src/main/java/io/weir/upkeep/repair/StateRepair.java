package io.weir.upkeep.repair;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.chain.Floors;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.decision.Damage;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.DecisionBuilder;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.salvage.LogSalvage;
import io.weir.lake.store.Store;
import io.weir.upkeep.audit.StateAudit;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes a topic's decisions, manifests, log and receipts agree again. What changes them is a claim that keeps the owner's
 * address, so a running owner takes it as it does a failure of its own, and claims the topic again.
 */
final class StateRepair {
    private static final Pattern DECISION = Pattern.compile("00(\\d{18})\\.json");
    private static final byte[] EMPTY = {};
    private static final int NUMBERS_PASSED = 8;

    private final RepairRun run;
    private final Lake lake;
    private final String topic;
    private final Store store;
    private final Decisions decisions;
    private final Chain<Manifest> manifests;
    private final NavigableMap<Long, Decision> readable = new TreeMap<>();
    private final NavigableSet<Long> present = new TreeSet<>();

    private Floors.Floor floor = Floors.Floor.NONE;

    StateRepair(RepairRun run) {
        this.run = run;
        this.topic = run.topic;
        this.store = run.lake.store();
        // Of its own, since a lake remembers what it has read.
        this.lake = new Lake(store, run.lake.memory());
        this.decisions = lake.decisions(topic);
        this.manifests = decisions.manifests();
    }

    /** Returns the last decision, unless the state is not yet sound, so that nothing can be said of the files. */
    Optional<Decision> run() throws IOException {
        readDecisions();
        int partitions = lake.topics().latest(topic).orElseThrow().partitions();
        Decision last = readable.isEmpty()
                ? Decision.none(partitions)
                : readable.lastEntry().getValue();
        if (last.nextOffsets().size() != partitions) {
            run.cannot(
                    new Fault(
                            Layout.privateTopic(topic) + "/definitions",
                            "gives another number of partitions than the topic has"),
                    "restore it from a copy of the lake");
            return Optional.empty();
        }
        boolean manifestsWereSound = restoreManifests(last);
        boolean hadNoHoles = fillHoles(last.number());
        if (!(manifestsWereSound && hadNoHoles) && !run.applies) {
            return Optional.empty();
        }
        Optional<Fault> unfinishable = findMissingFile(last);
        if (unfinishable.isPresent() && !logStillHas(last)) {
            if (run.remedy(unfinishable.get(), "finish the commit without it, and then rebuild it")) {
                finishWithWhatIsLeft(last);
                return again();
            }
            return Optional.empty();
        }
        Optional<Fault> disagreement = unfinishable.isPresent() ? unfinishable : findDisagreement(last);
        if (disagreement.isPresent()) {
            return rebuild(unfinishable.isPresent() ? requireNonNull(before(last)) : last, disagreement.get());
        }
        if (run.applies) {
            decisions.finish(last);
        }
        return salvage(last);
    }

    private Optional<Decision> again() throws IOException {
        return new StateRepair(run).run();
    }

    private long highest() {
        return present.isEmpty() ? floor.decisions() : present.last();
    }

    private boolean isOvertaken() throws IOException {
        return decisions.chain().has(highest() + 1);
    }

    private void readDecisions() throws IOException {
        floor = new Floors(store, topic).highest();
        for (Store.Entry file : store.list(Layout.privateTopic(topic) + "/decisions")) {
            Matcher name = DECISION.matcher(file.name());
            if (name.matches() && Long.parseLong(name.group(1)) > floor.decisions()) {
                long number = Long.parseLong(name.group(1));
                present.add(number);
                try {
                    if (file.bytes() > 0) {
                        readable.put(number, decisions.chain().read(number));
                    }
                } catch (CorruptLakeException.UnknownFormatException later) {
                    throw later;
                } catch (CorruptLakeException damaged) {
                    // It matters only if it is the last, and then it is found below.
                }
            }
        }
    }

    /** Each decision that has not been emptied holds a copy of its manifest. */
    private boolean restoreManifests(Decision last) throws IOException {
        Map<Long, Decision> byCommit = new TreeMap<>();
        // A later one has the same commit if a repair took the earlier back.
        readable.values().stream()
                .filter(decision -> decision.manifest() != null)
                .forEach(decision -> byCommit.put(decision.commit(), decision));
        boolean sound = true;
        for (Decision decision : byCommit.values()) {
            String path = manifests.path(decision.commit());
            Decision next = readable.get(decision.number() + 1);
            byte[] decided = JsonRecords.encode(requireNonNull(decision.manifest()));
            Optional<byte[]> stored = store.read(path);
            boolean wasWritten = decision.equals(last) ? stored.isPresent() : next != null;
            if (wasWritten
                    && stored.filter(bytes -> JsonRecords.sameJson(bytes, decided))
                            .isEmpty()
                    && decision.commit() > manifests.floor()) {
                sound = false;
                if (run.remedy(
                        new Fault(path, stored.isEmpty() ? "is missing" : "is not the manifest that was decided"),
                        "write it again from its decision")) {
                    if (stored.isPresent()) {
                        store.put(run.asidePath(path), stored.get());
                    }
                    if (decision.equals(last)) {
                        finishWithWhatIsLeft(last);
                    } else {
                        store.put(path, decided);
                    }
                }
            }
        }
        return sound;
    }

    /** A search for the last decision would stop at one. */
    private boolean fillHoles(long end) throws IOException {
        List<Long> holes = new ArrayList<>();
        for (long number = floor.decisions() + 1; number < end; number++) {
            if (!present.contains(number) && !decisions.chain().has(number)) {
                holes.add(number);
            }
        }
        if (!holes.isEmpty()
                && run.remedy(
                        new Fault(decisions.chain().path(holes.get(0)), "is missing"),
                        "put an empty file in the place of each such decision")) {
            for (long hole : holes) {
                store.create(decisions.chain().path(hole), EMPTY);
            }
        }
        return holes.isEmpty();
    }

    private Optional<Fault> findMissingFile(Decision last) throws IOException {
        for (Map.Entry<String, String> move : last.moves().entrySet()) {
            if (!manifests.has(last.commit())
                    && !store.exists(move.getKey())
                    && !store.exists(move.getValue())
                    && !manifests.has(last.commit())) {
                return Optional.of(new Fault(
                        move.getValue(), "is missing, and commit " + last.commit() + " cannot be finished without it"));
            }
        }
        return Optional.empty();
    }

    private @Nullable Decision before(Decision decision) {
        return readable.get(decision.number() - 1);
    }

    /** Whether a commit can be taken back, and made again from the log. */
    private boolean logStillHas(Decision commit) throws IOException {
        Decision before = before(commit);
        if (before == null || requireNonNull(commit.manifest()).segments().isEmpty() || commit.number() < highest()) {
            return false;
        }
        Damage damage = new LogSalvage(lake, topic, before, false)
                .ofDecidedLogs(commit.nextOffsetsArray())
                .damage();
        return damage == null || damage.lost().isEmpty();
    }

    private void finishWithWhatIsLeft(Decision last) throws IOException {
        for (Map.Entry<String, String> move : last.moves().entrySet()) {
            if (store.exists(move.getKey())) {
                store.move(move.getKey(), move.getValue());
            }
        }
        store.put(manifests.path(last.commit()), JsonRecords.encode(requireNonNull(last.manifest())));
    }

    private Optional<Fault> findDisagreement(Decision last) throws IOException {
        if (last.number() < highest()) {
            return Optional.of(new Fault(decisions.chain().path(last.number() + 1), "cannot be read"));
        }
        try {
            decisions.checkAgreement(last);
            return Optional.empty();
        } catch (CorruptLakeException e) {
            return Optional.of(e.fault());
        }
    }

    /** Goes on from an earlier decision, by the manifests that came after it and all the log that is left. */
    private Optional<Decision> rebuild(Decision base, Fault fault) throws IOException {
        if (isOvertaken()) {
            return again();
        }
        Optional<Decision> caughtUp = new DecisionRebuilder(run, lake, base).catchUp(fault);
        if (caughtUp.isEmpty()) {
            return Optional.empty();
        }
        // The first free numbers may be those of lost decisions, the last of which a running job remembers and goes on
        // from.
        // To take them and the next stops that job, or shows that it has come first.
        long passed = Math.max(highest(), lake.log(topic).lastEpoch()) + NUMBERS_PASSED;
        if (run.applies) {
            if (base.manifest() != null && !manifests.has(base.commit())) {
                finishWithWhatIsLeft(base);
            }
            for (long number = highest() + 1; number <= passed; number++) {
                if (!store.create(decisions.chain().path(number), EMPTY)) {
                    return again();
                }
            }
        }
        Decision claim = new DecisionRebuilder(run, lake, base).claim(caughtUp.get(), passed);
        if (!run.applies) {
            return Optional.empty();
        }
        decisions.decide(claim);
        return again();
    }

    private Optional<Decision> salvage(Decision last) throws IOException {
        Map<String, Fault> receipts = StateAudit.ofReceipts(lake, topic, last);
        Optional<Damage> damage = StateAudit.ofLog(lake, topic, last);
        if (last.number() == 0 || (receipts.isEmpty() && damage.isEmpty())) {
            return Optional.of(last);
        }
        if (isOvertaken()) {
            return again();
        }
        for (Fault fault : receipts.values()) {
            run.remedy(fault, "set it aside. A resend of what it remembered will be stored twice");
        }
        if (!run.applies) {
            damage.ifPresent(found -> {
                run.remedy(
                        new Fault(found.path(), found.problem()),
                        "salvage the log. A job that is running may yet commit it whole");
                run.gone("the topic", found.lost());
            });
            return Optional.of(last);
        }
        long[] seen = LogSalvage.seenByGroups(lake, topic, last.nextOffsets().size());
        LogSalvage.Result saved = new LogSalvage(lake, topic, last, true).ofDecidedLogs(seen);
        DecisionBuilder claim = saved.after(last).claim(lake.runs().last(), last.door(), saved.head());
        if (!receipts.isEmpty()) {
            new DecisionRebuilder(run, lake, last).dropReceipts(claim, last, receipts.keySet(), saved.head());
        }
        decisions.decide(claim.build());
        return again();
    }
}

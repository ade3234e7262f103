package io.weir.upkeep.audit;

import io.weir.lake.Lake;
import io.weir.lake.decision.Damage;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.Decisions;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.group.GroupStore;
import io.weir.lake.resend.KeyRun;
import io.weir.lake.resend.KeyRunFiles;
import io.weir.lake.resend.ReceiptFiles;
import io.weir.lake.salvage.LogSalvage;
import io.weir.lake.topic.TopicDefinition;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Checks a topic's private state: its definitions, last decision, uncommitted log, receipts and groups. */
public final class StateAudit {
    private StateAudit() {}

    static List<Fault> faults(Lake lake, String topic) throws IOException {
        List<Fault> faults = new ArrayList<>(ofDefinitions(lake, topic));
        faults.addAll(GroupStore.ofTopic(lake.store(), topic).faults());
        Decisions decisions = lake.decisions(topic);
        while (true) {
            long number = decisions.chain().lastNumber();
            List<Fault> found = new ArrayList<>();
            try {
                Decision last = decisions.last().orElse(Decision.none(0));
                last.damage().forEach(damage -> found.add(damage.summary()));
                int known = found.size();
                decisions.checkAgreement(last);
                found.addAll(ofReceipts(lake, topic, last).values());
                ofLog(lake, topic, last).ifPresent(damage -> found.add(damage.summary()));
                if (found.size() == known) {
                    return Stream.concat(faults.stream(), found.stream()).toList();
                }
            } catch (CorruptLakeException e) {
                found.add(e.fault());
            }
            // A commit deletes log and receipts, so what seems missing counts only if none came meanwhile.
            if (decisions.chain().lastNumber() == number) {
                return Stream.concat(faults.stream(), found.stream()).toList();
            }
        }
    }

    public static List<Fault> ofDefinitions(Lake lake, String topic) throws IOException {
        try {
            for (int number = lake.topics()
                            .latest(topic)
                            .map(TopicDefinition::number)
                            .orElse(1);
                    number > 0;
                    number--) {
                lake.topics().read(topic, number);
            }
            return List.of();
        } catch (CorruptLakeException e) {
            return List.of(e.fault());
        }
    }

    /** By the name of each file that cannot be read. */
    public static Map<String, Fault> ofReceipts(Lake lake, String topic, Decision decision) throws IOException {
        ReceiptFiles files = new ReceiptFiles(lake.store(), topic);
        Map<String, Fault> faults = new TreeMap<>();
        for (String name : decision.receiptFiles()) {
            Optional<KeyRun> run = decision.keys().stream()
                    .filter(keys -> keys.name().equals(name))
                    .findAny();
            try {
                if (run.isPresent()) {
                    new KeyRunFiles(lake.store(), topic).check(run.get());
                } else {
                    files.load(List.of(name));
                }
            } catch (CorruptLakeException | NoSuchFileException | EOFException e) {
                faults.put(name, Fault.of(files.path(name), e));
            }
        }
        return faults;
    }

    /** What a salvage would find. */
    public static Optional<Damage> ofLog(Lake lake, String topic, Decision decision) throws IOException {
        long[] seen =
                LogSalvage.seenByGroups(lake, topic, decision.nextOffsets().size());
        try {
            return Optional.ofNullable(new LogSalvage(lake, topic, decision, false)
                    .ofDecidedLogs(seen)
                    .damage());
        } catch (NoSuchFileException e) {
            return Optional.of(Damage.of(Fault.of(String.valueOf(e.getFile()), e)));
        }
    }
}

package io.weir.upkeep.repair;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.weir.lake.Lake;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.CommitListener;
import io.weir.lake.commit.ReplacedException;
import io.weir.lake.decision.Damage;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.Fault;
import io.weir.lake.group.GroupStore;
import io.weir.lake.inventory.Summary;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import io.weir.upkeep.audit.LakeAudit;
import io.weir.upkeep.audit.StateAudit;
import io.weir.upkeep.audit.TopicAudit;
import io.weir.upkeep.history.Summariser;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Repairs one topic, from the lake alone. Each change is a decision in the topic's chain, or is made to a file that no
 * decision counts on, so it is safe beside a running job, and may be cut short anywhere and run again.
 */
public final class TopicRepair {
    private final RepairRun run;
    private final TableFormat format;
    private final Metadata metadata;

    /** @param applies false only says what would be done */
    public TopicRepair(
            Lake lake,
            String topic,
            TableFormat format,
            Metadata metadata,
            InstantSource clock,
            boolean applies,
            Consumer<String> out) {
        this.run = new RepairRun(lake, topic, clock, applies, out);
        this.metadata = metadata;
        this.format = format;
    }

    /** For a folder under {@code topics/} that the lake does not define, or the file of one of Kafka's groups. */
    public static Outcome ofNoTopic(Lake lake, Fault folder, InstantSource clock, boolean applies, Consumer<String> out)
            throws IOException {
        out.accept(folder.toString());
        boolean group = folder.path().startsWith(Layout.KAFKA);
        if (!group && !lake.store().list(folder.path() + "/commits").isEmpty()) {
            out.accept("  cannot be repaired: restore " + Layout.PRIVATE
                    + "/; or declare the topic as it was, start Weir, and repair again");
            return Outcome.UNREPAIRABLE;
        }
        out.accept((applies ? "  " : "  would ") + "set it aside" + (group ? ", so that its group starts anew" : ""));
        String aside = Layout.PRIVATE + "/aside/" + RepairRun.folderName(clock);
        for (Store.Entry file : applies
                ? lake.store()
                        .list(group ? folder.path().substring(0, folder.path().lastIndexOf('/')) : folder.path())
                : List.<Store.Entry>of()) {
            lake.store().move(file.path(), aside + "/" + file.path());
        }
        return Outcome.REPAIRABLE;
    }

    public Outcome run() throws IOException {
        List<Fault> definitions = StateAudit.ofDefinitions(run.lake, run.topic);
        definitions.forEach(fault -> run.cannot(fault, "restore it from a copy of the lake"));
        for (Fault group : GroupStore.ofTopic(run.lake.store(), run.topic).faults()) {
            if (run.remedy(group, "set it aside, so that its group starts anew")) {
                run.setAside(group.path());
            }
        }
        for (boolean done = !definitions.isEmpty(); !done; ) {
            try {
                Optional<Decision> last = new StateRepair(run).run();
                if (last.isPresent()) {
                    repairFiles(last.get());
                }
                done = true;
            } catch (ReplacedException newOwner) {
                // It may have swept what was staged.
            }
        }
        run.saveReport();
        return run.outcome();
    }

    private void repairFiles(Decision last) throws IOException {
        Map<String, Fault> faults = new LinkedHashMap<>();
        TopicAudit.Findings found = TopicAudit.ofFiles(
                run.lake.store(), run.topic, format, fault -> faults.putIfAbsent(fault.path(), fault));
        if (!found.manifestsAreSound()) {
            faults.values().stream()
                    .filter(fault -> !fault.equals(found.summaryFault())
                            && !found.damaged().contains(fault.path())
                            && !found.strays().contains(fault.path()))
                    .forEach(fault ->
                            run.cannot(fault, "restore it from a copy of the lake. Until then no file is touched"));
            return;
        }
        for (String stray : found.strays()) {
            if (run.remedy(requireNonNull(faults.get(stray)), "set it aside")) {
                run.setAside(stray);
            }
        }
        AmendmentCommitter amendments = AmendmentCommitter.forRepair(run.lake, run.topic, last.epoch(), run.clock);
        if (found.summaryFault() != null
                && run.remedy(found.summaryFault(), "write a new summary from the manifests")) {
            new Summariser(run.lake, amendments, Summary.Shape.DEFAULT).rewrite(found.inventory(), last.summary());
        }
        new FileRepair(run, format, amendments, found, faults).run();
        for (Damage known : last.damage()) {
            if (!faults.containsKey(known.path())) {
                run.remedy(new Fault(known.path(), known.problem()), "clear the problem");
                run.gone("the topic", known.lost());
            }
        }
        if (run.applies && !last.damage().isEmpty()) {
            run.saveReport();
        }
        if (run.applies) {
            // Also what subscribers have reported of those files meanwhile.
            amendments.commit(latest -> {
                List<Damage> settled = latest.damage().stream()
                        .filter(damage -> last.damage().contains(damage)
                                || found.damaged().contains(damage.path()))
                        .toList();
                return settled.isEmpty() ? Optional.empty() : Optional.of(Amendment.of(next -> next.repaired(settled)));
            });
        }
        repairMetadata();
    }

    /** It holds nothing that the manifests do not. */
    private void repairMetadata() throws IOException {
        List<Fault> faults = new ArrayList<>();
        metadata.check()
                .run(run.lake.store(), run.lake.topics().latest(run.topic).orElseThrow(), faults::add);
        Set<String> folders = new HashSet<>();
        for (Fault fault : faults) {
            if (fault.path().startsWith(Layout.iceberg(run.topic))
                    && folders.add(fault.path())
                    && run.remedy(fault, "set it aside, and make it again from the manifests")) {
                // Backwards, so that the table is gone before the files that it names.
                for (Store.Entry file : Lists.reverse(run.lake.store().list(fault.path()))) {
                    run.setAside(file.path());
                }
            }
        }
        if (run.applies && run.outcome() != Outcome.SOUND) {
            metadata.update().committed(run.topic);
        }
    }

    /** Checks and makes what is derived from a topic's manifests, such as Iceberg's tables. */
    public record Metadata(LakeAudit.MetadataCheck check, CommitListener update) {}

    /** What a topic was found to be. */
    public enum Outcome {
        SOUND,
        REPAIRABLE,
        /** At least in part. */
        UNREPAIRABLE
    }
}

package io.weir.upkeep.audit;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryBuilder;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads all that is left of a topic's history, from its oldest summary or its first manifest, and checks the latest summary by it. */
final class HistoryAudit {
    private final Lake lake;
    private final String topic;
    private final Chain<Manifest> manifests;
    private final List<Fault> faults = new ArrayList<>();
    private final Map<String, KeptFile> files = new TreeMap<>();
    private final InventoryBuilder builder;
    private final ManifestChecker checker;
    private @Nullable Fault summaryFault;

    private HistoryAudit(Lake lake, String topic, InventoryBuilder start) {
        this.lake = lake;
        this.topic = topic;
        this.manifests = lake.manifests(topic);
        this.builder = start;
        this.checker = new ManifestChecker(lake, topic, start, faults::add);
    }

    /** Nothing if history was deleted meanwhile, so that what seemed missing may not be. */
    static Optional<HistoryAudit> run(Lake lake, String topic, long last, long latestSummary) throws IOException {
        long floor = lake.manifests(topic).floor();
        HistoryAudit audit = new HistoryAudit(lake, topic, InventoryBuilder.from(lake.store(), topic, 0));
        try {
            audit = floor == 0
                    ? audit
                    : new HistoryAudit(lake, topic, InventoryBuilder.from(lake.store(), topic, floor + 1));
            audit.read(last, latestSummary);
        } catch (CorruptLakeException e) {
            audit.faults.add(e.fault());
        }
        boolean clean = audit.faults.isEmpty() && audit.summaryFault == null;
        return !clean && lake.manifests(topic).floor() != floor ? Optional.empty() : Optional.of(audit);
    }

    private void read(long last, long latestSummary) throws IOException {
        for (long commit = builder.totals().commit() + 1; commit <= last; commit++) {
            try {
                checker.include(commit, manifests.read(commit));
            } catch (CorruptLakeException e) {
                faults.add(e.fault());
            } catch (RuntimeException e) {
                faults.add(Fault.of(manifests.path(commit), e));
            }
            if (commit == latestSummary && faults.isEmpty()) {
                compare(latestSummary);
            }
        }
        builder.build().forEach(all -> true, file -> files.put(file.lakePath(topic), file));
    }

    private void compare(long commit) throws IOException {
        Inventory expected = builder.build();
        List<KeptFile> expectedFiles = expected.list(all -> true);
        try {
            Inventory stored =
                    InventoryBuilder.from(lake.store(), topic, commit).build();
            if (!stored.totals().equals(expected.totals())
                    || !stored.list(all -> true).equals(expectedFiles)) {
                summaryFault = new Fault(Layout.summary(topic, commit), "is not what the manifests up to it add up to");
            }
        } catch (CorruptLakeException e) {
            summaryFault = e.fault();
        }
    }

    /** If there are any, a file that looks stray may be a committed one. */
    List<Fault> faults() {
        return faults;
    }

    /** Of the latest summary, which the history can make again. */
    @Nullable
    Fault summaryFault() {
        return summaryFault;
    }

    /** Those that are kept, by their paths from the lake's root. */
    Map<String, KeptFile> files() {
        return files;
    }

    InventoryBuilder inventory() {
        return builder;
    }

    long messages() {
        return checker.messages();
    }
}

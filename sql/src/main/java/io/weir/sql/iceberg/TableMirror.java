package io.weir.sql.iceberg;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Store;
import io.weir.lake.topic.Topics;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableChanges;
import io.weir.sql.table.TableFile;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.expressions.Expressions;

/**
 * Brings one table's Iceberg metadata up to a commit. A version records the last commit that it covers, in the same
 * file as its snapshots, so whoever builds on it adds each later file exactly once.
 */
final class TableMirror {
    /** The most commits that one version takes in, and so the most that a table with no new files may lag. */
    static final int STEP_COMMITS = 100;

    /** Further behind than this, a table is set to what the topic has now, so that no start reads a long history. */
    private static final int MAX_LAG_COMMITS = 500;

    private final Store store;
    private final LakeTable table;
    private final Partitioning partitioning;
    private final Manifests manifests;
    private final InventoryTracker inventories;
    private final long floor;
    private final long beganAfter;

    /**
     * @param floor the manifests up to it may be gone
     * @param beganAfter those up to it are of a removed topic that had the same name
     */
    TableMirror(
            Store store,
            LakeTable table,
            Manifests manifests,
            InventoryTracker inventories,
            long floor,
            long beganAfter) {
        this.inventories = inventories;
        this.floor = Math.max(floor, beganAfter);
        this.beganAfter = beganAfter;
        this.store = store;
        this.table = table;
        this.partitioning = new Partitioning(table);
        this.manifests = manifests;
    }

    /** Returns the commit that the stored metadata covers. Any after it, up to {@code last}, leave the files alone. */
    long catchUp(long last, MetadataFiles versions) throws IOException {
        while (true) {
            PendingTableMetadata pending = new PendingTableMetadata(store, table, versions, partitioning, beganAfter);
            long from = pending.commit();
            boolean jumps = from < floor || last - from > MAX_LAG_COMMITS;
            long to = jumps ? last : Math.max(from, Math.min(last, from + STEP_COMMITS));
            try {
                pending.widenTo(partitioning.spec().schema());
                if (jumps) {
                    jump(pending, inventories.at(last));
                } else {
                    apply(pending, to, last);
                }
            } catch (IOException | RuntimeException e) {
                pending.discard();
                throw e;
            }
            if (!pending.changed() && !jumps && to - from < STEP_COMMITS) {
                return from;
            }
            if (pending.publish() && to >= last) {
                return to;
            }
        }
    }

    private void apply(PendingTableMetadata pending, long to, long last) throws IOException {
        TableChanges changes = new TableChanges(table);
        Manifest withMessages = null;
        for (long commit = pending.commit() + 1; commit <= to; commit++) {
            Manifest manifest = manifests.read(commit);
            changes.include(manifest);
            withMessages = mayAdvance(table, manifest) ? manifest : withMessages;
            // Commits so far behind that their snapshots would expire at once share one.
            if (commit == to || commit > last - SnapshotThinning.RECENT || manifest.endsTopic()) {
                addSnapshot(pending, commit, changes.added(), changes.removed(), changes.onlyMerge());
                pending.advanceTo(
                        commit, manifest.endsTopic() ? 0 : pending.accountedMessages() + changes.accountedMessages());
                changes = new TableChanges(table);
            }
        }
        if (withMessages == null) {
            return;
        }
        boolean hasGaps = table.view() != null
                && pending.accountedMessages()
                        < withMessages.nextOffsets().stream()
                                .mapToLong(Long::longValue)
                                .sum();
        if (!hasGaps && withMessages.ingestedUntil() != null) {
            pending.completeUntil(withMessages.ingestedUntil());
        } else if (to == last) {
            Inventory latest = inventories.latest();
            noteCompleteness(store, table, pending, latest.commit() == to ? latest : inventories.at(to));
        }
    }

    /** Whether a commit may make a table more complete, even if it gives it no row. Rejects do not say how complete they are. */
    static boolean mayAdvance(LakeTable table, Manifest manifest) {
        if (table.view() == null) {
            return !manifest.segments().isEmpty();
        }
        return table.kind() != Artifact.Kind.REJECTS
                && Stream.concat(manifest.segments().stream(), manifest.backfilled().stream())
                        .map(segment -> segment.views().get(table.view()))
                        .anyMatch(counts -> counts != null && counts.version() == table.version());
    }

    static void noteCompleteness(Store store, LakeTable table, PendingTableMetadata pending, Inventory inventory)
            throws IOException {
        Instant until = inventory.totals().ingestedUntil();
        if (until != null
                && table.kind() != Artifact.Kind.REJECTS
                && (table.view() == null
                        || inventory.awaited(table.view(), table.version()).size() == 0)
                && new Topics(store)
                        .latest(table.topic())
                        .filter(table::isActiveIn)
                        .isPresent()) {
            pending.completeUntil(until);
        }
    }

    private void jump(PendingTableMetadata pending, Inventory inventory) throws IOException {
        Map<String, Long> stored = new HashMap<>();
        pending.files(Expressions.alwaysTrue(), false)
                .forEach(file -> stored.put(pending.pathInTopic(file), file.recordCount()));
        List<TableFile> added = new ArrayList<>();
        for (KeptFile file : table.liveFiles(inventory)) {
            if (stored.remove(file.path()) == null) {
                added.add(TableFile.of(file));
            }
        }
        boolean sameRows = pending.accountedMessages() == table.accountedMessages(inventory.totals())
                && added.stream().mapToLong(TableFile::rows).sum()
                        == stored.values().stream().mapToLong(Long::longValue).sum();
        addSnapshot(pending, inventory.commit(), added, stored.keySet(), sameRows);
        pending.advanceTo(inventory.commit(), table.accountedMessages(inventory.totals()));
        noteCompleteness(store, table, pending, inventory);
    }

    private void addSnapshot(
            PendingTableMetadata pending,
            long commit,
            Collection<TableFile> added,
            Set<String> removed,
            boolean sameRows)
            throws IOException {
        DataFileEntries entries = new DataFileEntries(store, table, partitioning);
        List<DataFile> files = new ArrayList<>();
        for (TableFile file : added) {
            files.add(entries.withMetrics(file));
        }
        if (!added.isEmpty() || !removed.isEmpty()) {
            pending.addSnapshot(
                    commit,
                    new FileChanges(files, removed.stream().map(entries::named).toList(), List.of(), List.of()),
                    sameRows);
        }
    }

    /** A topic's manifests by commit number. */
    interface Manifests {
        Manifest read(long commit) throws IOException;
    }
}

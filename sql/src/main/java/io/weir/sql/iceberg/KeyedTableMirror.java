package io.weir.sql.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.InventoryTracker;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.inventory.UniqueTotals;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import io.weir.sql.table.LakeTable;
import io.weir.sql.table.TableFile;
import io.weir.views.unique.SupersededRows;
import io.weir.views.unique.UniqueTable;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.expressions.Expressions;
import org.jspecify.annotations.Nullable;

/**
 * Brings a keyed table's Iceberg metadata up to the topic's latest commit: its parts are the data files, and their superseded rows
 * are position deletes. If the stored snapshot is the one that it made last, it writes only what has changed since. If not, it
 * writes all deletes anew. One thread at a time uses it.
 */
final class KeyedTableMirror implements Closeable {
    /** A folder's new delete file takes in the earlier ones that are up to so many times as large, so there are few. */
    private static final int GROWTH = 2;

    private static final int SMALL_ROWS = 10_000;

    private final Store store;
    private final LakeTable table;
    private final String view;
    private final Partitioning partitioning;
    private final DataFileEntries entries;
    private final RowLocator locator;
    private @Nullable Published published;

    KeyedTableMirror(Store store, LakeTable table) {
        this.store = store;
        this.table = table;
        this.view = requireNonNull(table.view());
        this.partitioning = new Partitioning(table);
        this.entries = new DataFileEntries(store, table, partitioning);
        this.locator = new RowLocator(store, table.topic());
    }

    void catchUp(InventoryTracker inventories, long beganAfter) throws IOException {
        for (boolean done = false; !done; ) {
            PendingTableMetadata pending = new PendingTableMetadata(store, table, partitioning, beganAfter);
            Inventory inventory = inventories.latest();
            if (inventory.totals().unique(view, table.version()).basis() == UniqueTotals.LOST) {
                // It would show superseded rows.
                return;
            }
            Published before = published;
            published = null;
            Published next;
            try {
                next = update(
                        pending,
                        inventory,
                        before != null && before.snapshot() == pending.snapshotId() ? before : null);
            } catch (IOException | RuntimeException e) {
                pending.discard();
                if (e instanceof NoSuchFileException && inventories.latest().commit() > inventory.commit()) {
                    continue;
                }
                throw e;
            }
            done = !pending.changed() || pending.publish();
            published = done ? next : null;
        }
    }

    private @Nullable Published update(PendingTableMetadata pending, Inventory inventory, @Nullable Published before)
            throws IOException {
        TopicTotals totals = inventory.totals();
        UniqueTable now = UniqueTable.read(
                store, table.topic(), view, table.version(), inventory, before == null ? null : before.table());
        Map<String, UniqueTable.Part> parts = new LinkedHashMap<>();
        now.parts().stream()
                .filter(part -> !part.empty())
                .forEach(part -> parts.put(part.file().path(), part));
        String sources = hash(Stream.concat(
                parts.keySet().stream(), now.superseded().keySet().stream().map(KeptFile::path)));
        pending.widenTo(partitioning.spec().schema());
        Published next = before;
        if (!sources.equals(pending.sources())) {
            next = addSnapshot(pending, now, parts, before);
            pending.madeFrom(sources);
        }
        pending.advanceTo(inventory.commit(), table.accountedMessages(totals));
        if (UniqueTable.isCurrent(totals, view, table.version())) {
            TableMirror.noteCompleteness(store, table, pending, inventory);
        }
        return next;
    }

    private static String hash(Stream<String> paths) {
        return HexFormat.of()
                .formatHex(Sha256.digest()
                        .digest(paths.sorted().collect(Collectors.joining("\n")).getBytes(UTF_8)));
    }

    private Published addSnapshot(
            PendingTableMetadata pending,
            UniqueTable now,
            Map<String, UniqueTable.Part> parts,
            @Nullable Published before)
            throws IOException {
        Set<String> stored = before != null
                ? before.files().keySet()
                : pending.files(Expressions.alwaysTrue(), false).stream()
                        .map(pending::pathInTopic)
                        .collect(Collectors.toSet());
        List<String> gone =
                stored.stream().filter(path -> !parts.containsKey(path)).toList();
        gone.forEach(locator::forget);
        FileChanges changes = new FileChanges(
                new ArrayList<>(), gone.stream().map(entries::named).toList(), new ArrayList<>(), new ArrayList<>());

        SupersededRows news = now.allSuperseded();
        Map<String, List<Deletes>> deletes = new HashMap<>();
        if (before != null && !haveComeBack(before.table().allSuperseded().removeAll(news), parts.values())) {
            news.removeAll(before.table().allSuperseded());
            deletes = before.deletes();
        } else {
            changes.removedDeletes().addAll(pending.deleteFiles());
        }

        Map<String, PositionDeletes> added = new HashMap<>();
        for (UniqueTable.Part part : parts.values()) {
            KeptFile file = part.file();
            if (!stored.contains(file.path())) {
                changes.added().add(entries.withMetrics(TableFile.of(file)));
            }
            if (part.superseded() > 0) {
                RowSet rows = stored.contains(file.path()) ? news.of(part.source()) : now.supersededOf(part.source());
                added.computeIfAbsent(part.source().folder(), folder -> new PositionDeletes())
                        .add(file.path(), locator.positions(file, rows));
            }
        }
        for (String folder : added.keySet()) {
            deletes.putIfAbsent(folder, new ArrayList<>());
        }
        for (Map.Entry<String, List<Deletes>> folder : deletes.entrySet()) {
            folder.getValue().forEach(file -> file.live().forget(gone));
            fold(folder.getValue(), added.getOrDefault(folder.getKey(), new PositionDeletes()), changes, pending);
        }
        deletes.values().removeIf(List::isEmpty);

        if (!changes.isEmpty()) {
            // A merge of pruned files has their superseded rows again, and to Iceberg that is no rewrite.
            boolean rewrite = before != null
                    && now.hasRowsOf(before.table())
                    && changes.added().stream().mapToLong(DataFile::recordCount).sum()
                            <= gone.stream().mapToLong(before::rowsOf).sum();
            pending.addSnapshot(now.inventory().commit(), changes, rewrite);
        }
        return new Published(pending.snapshotId(), now, parts, deletes);
    }

    private static boolean haveComeBack(SupersededRows noLonger, Collection<UniqueTable.Part> parts) {
        return parts.stream().anyMatch(part -> noLonger.countOf(part.source()) > 0);
    }

    /** Writes a folder's new deletes, together with those of its files that are small, or are mostly of data files that have gone. */
    private void fold(List<Deletes> files, PositionDeletes next, FileChanges changes, PendingTableMetadata pending)
            throws IOException {
        boolean hasNews = next.size() > 0;
        for (Deletes file : files.stream()
                .sorted(Comparator.comparingLong(each -> each.live().size()))
                .toList()) {
            long live = file.live().size();
            if (2 * live <= file.stored().recordCount()
                    || (hasNews && live <= Math.max(SMALL_ROWS, GROWTH * next.size()))) {
                next.addAll(file.live());
                files.remove(file);
                changes.removedDeletes().add(file.stored());
            }
        }
        if (next.size() > 0) {
            Deletes written = new Deletes(next.write(store, table, partitioning, pending), next);
            files.add(written);
            changes.addedDeletes().add(written.stored());
        }
    }

    @Override
    public void close() {
        locator.close();
    }

    /**
     * What a snapshot was made from.
     *
     * @param deletes by partition folder
     */
    private record Published(
            long snapshot, UniqueTable table, Map<String, UniqueTable.Part> files, Map<String, List<Deletes>> deletes) {
        long rowsOf(String path) {
            return requireNonNull(files.get(path)).file().rows();
        }
    }

    /** @param live what it holds of data files that the table still has */
    private record Deletes(DeleteFile stored, PositionDeletes live) {}
}

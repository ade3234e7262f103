package io.weir.views.unique;

import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.inventory.UniqueTotals;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The keyed table of one version of a view, as of one commit. It is the view's own files, less the rows that are superseded.
 * Where compaction has written a <em>pruned</em> copy of such a file, which lacks most of those, the table reads that.
 */
public final class UniqueTable {
    private final Inventory inventory;
    private final String view;
    private final int version;
    private final Map<KeptFile, SupersededRows> superseded;

    private UniqueTable(Inventory inventory, String view, int version, Map<KeptFile, SupersededRows> superseded) {
        this.inventory = inventory;
        this.view = view;
        this.version = version;
        this.superseded = superseded;
    }

    /** @param earlier of the same view, which only saves reading */
    public static UniqueTable read(
            Store store, String topic, String view, int version, Inventory inventory, @Nullable UniqueTable earlier)
            throws IOException {
        Map<KeptFile, SupersededRows> superseded = new HashMap<>();
        for (KeptFile file : inventory.list(files -> files.liveIn(Layout.supersededFolder(view, version)))) {
            SupersededRows known = earlier == null ? null : earlier.superseded.get(file);
            superseded.put(file, known == null ? SupersededRows.read(store, topic, file) : known);
        }
        return new UniqueTable(inventory, view, version, superseded);
    }

    /** Whether the table has caught up with the view's files: with new ones, and with rows that were erased or lost. */
    public static boolean isCurrent(TopicTotals totals, String view, int version) {
        return !isStale(totals, view, version)
                && totals.undeduplicated(view, version).size() == 0;
    }

    /** Whether its rows must all be chosen anew, since some that are gone may have superseded others. */
    public static boolean isStale(TopicTotals totals, String view, int version) {
        return totals.unique(view, version).basis() != totals.thinnedAt(Layout.viewFolder(view, version));
    }

    public Inventory inventory() {
        return inventory;
    }

    public UniqueTotals totals() {
        return inventory.totals().unique(view, version);
    }

    /** The files that name superseded rows, with what they hold. No row is in two. */
    public Map<KeptFile, SupersededRows> superseded() {
        return Collections.unmodifiableMap(superseded);
    }

    /** A copy. */
    public SupersededRows allSuperseded() {
        SupersededRows all = new SupersededRows();
        superseded.values().forEach(all::addAll);
        return all;
    }

    /** Whether only merges and pruned copies lie between the two. */
    public boolean hasRowsOf(UniqueTable earlier) {
        String folder = Layout.viewFolder(view, version);
        TopicTotals before = earlier.inventory.totals();
        return totals().equals(earlier.totals())
                && inventory.totals().thinnedAt(folder) == before.thinnedAt(folder)
                && Objects.equals(
                        inventory.totals().retired().get(folder),
                        before.retired().get(folder));
    }

    /** The superseded rows among those of a file of the view. */
    public RowSet supersededOf(KeptFile source) {
        RowSet rows = new RowSet();
        superseded.values().forEach(part -> rows.addAll(part.of(source)));
        return rows;
    }

    /** Oldest first. A merged file is made only of files that were part of the table. */
    public List<Part> parts() throws IOException {
        OffsetSet compared = OffsetSet.of(totals().offsets());
        Map<Place, KeptFile> pruned = new HashMap<>();
        pruned().forEach(file -> pruned.put(Place.of(file), file));
        boolean stale = isStale(inventory.totals(), view, version);
        List<Part> parts = new ArrayList<>();
        for (KeptFile source : inventory.list(files -> files.liveIn(Layout.viewFolder(view, version)))) {
            if (source.merged() || compared.contains(source.range())) {
                KeptFile file = pruned.getOrDefault(Place.of(source), source);
                long count = superseded.values().stream()
                        .mapToLong(part -> part.countOf(source))
                        .sum();
                // While it is stale, the count includes rows that are gone.
                parts.add(
                        stale
                                ? new Part(source, file, count > 0 ? 1 : 0, file.rows() == 0)
                                : new Part(
                                        source, file, count - (source.rows() - file.rows()), count == source.rows()));
            }
        }
        return parts;
    }

    /** Also those whose source has since been merged or retired. */
    public List<KeptFile> pruned() throws IOException {
        return inventory.list(files -> files.liveIn(Layout.uniqueFolder(view, version)));
    }

    /**
     * One file of the view, as the table has it.
     *
     * @param file the source, or its pruned copy
     * @param superseded how many rows of that file are. Of a stale table it only tells whether any may be
     * @param empty whether the table has none of its rows
     */
    public record Part(KeptFile source, KeptFile file, long superseded, boolean empty) {}

    /** What a pruned file shares with its source. */
    private record Place(String partitionFolder, List<SegmentRange> offsets) {
        static Place of(KeptFile file) {
            return new Place(file.folder().substring(file.table().length()), file.offsets());
        }
    }
}

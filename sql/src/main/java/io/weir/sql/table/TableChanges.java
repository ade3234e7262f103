package io.weir.sql.table;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.ViewCounts;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** What a run of commits did to one table's live files, in sum. */
public final class TableChanges {
    private final LakeTable table;
    private final Map<String, TableFile> added = new LinkedHashMap<>();
    private final Set<String> removed = new LinkedHashSet<>();
    private boolean rowsChanged;
    private long accountedMessages;

    public TableChanges(LakeTable table) {
        this.table = table;
    }

    /** Takes the commits in order. */
    public TableChanges include(Manifest manifest) {
        if (!manifest.retiresLiveFiles()) {
            return this;
        }
        manifest.segments().forEach(this::include);
        manifest.backfilled().forEach(this::include);
        if (table.view() == null) {
            accountedMessages += manifest.segments().stream()
                    .mapToLong(Manifest.Segment::blanks)
                    .sum();
        }
        Set<String> retired = new HashSet<>(manifest.retired());
        for (MergedFile file : manifest.mergedFiles()) {
            if (table.holds(file.path())) {
                added.put(file.path(), new TableFile(file.path(), file.rows(), file.bytes()));
                file.replaces().stream().filter(path -> !retired.contains(path)).forEach(this::remove);
            }
        }
        for (String path : manifest.retired()) {
            if (table.holds(path)) {
                remove(path);
                rowsChanged = true;
            }
        }
        return this;
    }

    private void remove(String path) {
        if (added.remove(path) == null) {
            removed.add(path);
        }
    }

    /** The files that were added and are still live, oldest first. */
    public Collection<TableFile> added() {
        return added.values();
    }

    /** The paths of files from before these commits that are no longer live. */
    public Set<String> removed() {
        return removed;
    }

    public boolean touchFiles() {
        return !added.isEmpty() || !removed.isEmpty();
    }

    /** Whether the table has the same rows as before, in other files. */
    public boolean onlyMerge() {
        return !rowsChanged;
    }

    /** How many messages the table has dealt with, whether they gave rows or not. */
    public long accountedMessages() {
        return accountedMessages;
    }

    private void include(Manifest.Segment segment) {
        for (Artifact artifact : segment.artifacts()) {
            if (table.holds(artifact.path())) {
                added.put(artifact.path(), new TableFile(artifact.path(), artifact.rows(), artifact.bytes()));
                rowsChanged = true;
                accountedMessages += table.view() == null && artifact.replaces() == null ? artifact.rows() : 0;
            }
        }
        ViewCounts counts = table.view() == null ? null : segment.views().get(table.view());
        if (counts != null && counts.version() == table.version()) {
            accountedMessages += counts.kept() + counts.filtered() + counts.rejected();
        }
    }
}

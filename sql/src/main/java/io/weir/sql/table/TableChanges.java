package io.weir.sql.table;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.ViewCounts;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a run of commits did to one table, in sum. */
public final class TableChanges {
    private final LakeTable table;
    private final Map<String, TableFile> added = new LinkedHashMap<>();
    private final Set<String> removed = new LinkedHashSet<>();

    private final Map<String, TableFile> newRows = new LinkedHashMap<>();
    private long accountedMessages;

    public TableChanges(LakeTable table) {
        this.table = table;
    }

    /** Takes the commits in order. */
    public TableChanges include(Manifest manifest) {
        manifest.segments().forEach(this::include);
        manifest.backfilled().forEach(this::include);
        if (table.view() == null) {
            accountedMessages += manifest.segments().stream()
                    .mapToLong(Manifest.Segment::blanks)
                    .sum();
        }
        for (String path : manifest.removed()) {
            if (table.holds(path) && added.remove(path) == null) {
                removed.add(path);
            }
        }
        return this;
    }

    /** The files that were added and are not yet retired, oldest first. */
    public Collection<TableFile> added() {
        return added.values();
    }

    /** The paths of files from before these commits that they retired. */
    public Set<String> removed() {
        return removed;
    }

    /** The files whose rows no earlier commit had, retired ones too: a query must not pass over those in silence. */
    public List<TableFile> withNewRows() {
        return List.copyOf(newRows.values());
    }

    public boolean touchFiles() {
        return !added.isEmpty() || !removed.isEmpty();
    }

    /** How many messages the table has dealt with, whether they gave rows or not. */
    public long accountedMessages() {
        return accountedMessages;
    }

    private void include(Manifest.Segment segment) {
        for (Artifact artifact : segment.artifacts()) {
            if (table.holds(artifact.path())) {
                TableFile file = new TableFile(artifact.path(), artifact.rows(), artifact.bytes());
                added.put(file.path(), file);
                List<String> replaced = artifact.replaces();
                if (replaced == null) {
                    accountedMessages += table.view() == null ? artifact.rows() : 0;
                }
                if (replaced == null || newRows.keySet().removeAll(replaced)) {
                    newRows.put(file.path(), file);
                }
            }
        }
        ViewCounts counts = table.view() == null ? null : segment.views().get(table.view());
        if (counts != null && counts.version() == table.version()) {
            accountedMessages += counts.kept() + counts.filtered() + counts.rejected();
        }
    }
}

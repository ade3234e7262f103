package io.weir.sql.table;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.ViewCounts;
import java.util.Collection;
import java.util.HashSet;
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
    private final Set<String> rewritesOfEarlier = new HashSet<>();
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

    /** Those of {@link #added} whose rows no earlier commit had. A rewrite of an earlier file has none. */
    public List<TableFile> withNewRows() {
        return added.values().stream()
                .filter(file -> !rewritesOfEarlier.contains(file.path()))
                .toList();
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
                added.put(artifact.path(), new TableFile(artifact.path(), artifact.rows(), artifact.bytes()));
                List<String> replaced = artifact.replaces();
                if (replaced == null) {
                    accountedMessages += table.view() == null ? artifact.rows() : 0;
                } else if (replaced.stream()
                        .anyMatch(old -> !added.containsKey(old) || rewritesOfEarlier.contains(old))) {
                    rewritesOfEarlier.add(artifact.path());
                }
            }
        }
        ViewCounts counts = table.view() == null ? null : segment.views().get(table.view());
        if (counts != null && counts.version() == table.version()) {
            accountedMessages += counts.kept() + counts.filtered() + counts.rejected();
        }
    }
}

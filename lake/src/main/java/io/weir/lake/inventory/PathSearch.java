package io.weir.lake.inventory;

import static java.util.Objects.requireNonNull;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Tells the files with certain paths, and the parts that may list one that has not been found yet. */
final class PathSearch implements Predicate<FileGroup> {
    private final Map<String, Set<String>> missingByKind = new HashMap<>();
    /** Of first files, which are named after their offsets. */
    private final Map<String, OffsetSet> offsetsByTable = new HashMap<>();

    PathSearch(Collection<String> paths) {
        for (String path : paths) {
            String table = Layout.tableOf(path);
            missingByKind
                    .computeIfAbsent(kind(table, path.startsWith(Layout.MERGED)), key -> new HashSet<>())
                    .add(path);
            SegmentRange.ofPath(path).ifPresent(offsetsByTable.computeIfAbsent(table, key -> new OffsetSet())::add);
        }
    }

    private static String kind(String table, boolean merged) {
        return (merged ? Layout.MERGED : "") + table;
    }

    private Set<String> missingOf(FileGroup group) {
        return missingByKind.computeIfAbsent(kind(group.table(), group.merged()), key -> new HashSet<>());
    }

    @Override
    public boolean test(FileGroup group) {
        if (group instanceof KeptFile file) {
            return missingOf(file).contains(file.path());
        }
        return !missingOf(group).isEmpty()
                && (group.merged()
                        || requireNonNull(offsetsByTable.get(group.table())).overlapsAny(group.offsets()));
    }

    void found(KeptFile file) {
        missingOf(file).remove(file.path());
    }
}

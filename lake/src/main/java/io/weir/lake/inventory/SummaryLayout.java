package io.weir.lake.inventory;

import io.weir.lake.layout.Layout;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;

/** Moves the older files of a summary into parts, and those into deeper ones, so that it grows only with their logarithm. */
final class SummaryLayout {
    private final Summary.Shape shape;
    private final long commit;
    private final Map<String, SummaryPart.Content> contents = new LinkedHashMap<>();

    SummaryLayout(Summary.Shape shape, long commit) {
        this.shape = shape;
        this.commit = commit;
    }

    Summary.Draft draft(Summary whole) {
        List<KeptFile> files = new ArrayList<>();
        List<SummaryPart> parts = new ArrayList<>(whole.parts());
        for (List<KeptFile> alike :
                byKind(whole.files().stream().sorted(KeptFile.OLDEST_FIRST).toList())) {
            List<KeptFile> left = alike;
            while (left.size() > (alike.get(0).live() ? shape.liveFiles() : shape.replacedFiles())) {
                List<KeptFile> oldest = left.subList(0, Math.min(left.size(), shape.partFiles()));
                parts.add(part(0, oldest, new SummaryPart.Content(oldest, List.of())));
                left = left.subList(oldest.size(), left.size());
            }
            files.addAll(left);
        }
        List<SummaryPart> top = new ArrayList<>();
        byKind(parts).forEach(alike -> top.addAll(nest(alike, 0)));
        return new Summary.Draft(
                new Summary(whole.topic(), whole.previous(), whole.totals(), files, top, whole.released()), contents);
    }

    private List<SummaryPart> nest(List<SummaryPart> alike, int depth) {
        if (alike.stream().allMatch(part -> part.depth() < depth)) {
            return alike;
        }
        List<SummaryPart> result = new ArrayList<>(alike);
        List<SummaryPart> level = Inventory.oldestFirst(
                alike.stream().filter(part -> part.depth() == depth).toList());
        for (int end = shape.fanOut(); end < level.size(); end += shape.fanOut()) {
            List<SummaryPart> oldest = level.subList(end - shape.fanOut(), end);
            result.removeAll(oldest);
            result.add(part(depth + 1, oldest, new SummaryPart.Content(List.of(), oldest)));
        }
        return nest(result, depth + 1);
    }

    private SummaryPart part(int depth, List<? extends FileGroup> members, SummaryPart.Content content) {
        String name = Layout.padded(commit) + "-" + UUID.randomUUID();
        contents.put(name, content);
        return SummaryPart.of(name, depth, members);
    }

    private static <T extends FileGroup> Collection<List<T>> byKind(List<T> groups) {
        return groups.stream()
                .collect(Collectors.groupingBy(
                        group -> group.table() + group.merged() + group.live(), TreeMap::new, Collectors.toList()))
                .values();
    }
}

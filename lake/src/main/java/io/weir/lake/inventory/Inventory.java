package io.weir.lake.inventory;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A topic's files and totals after one commit. It never changes. It holds the files that have changed lately, and reads
 * the others from its summary's parts when a search needs them, so its size does not depend on the topic's age.
 *
 * <p>{@code retention.history} deletes parts that later summaries do without, so take a new one for each step of long work.
 */
public final class Inventory {
    final PartReader reader;
    final Map<String, KeptFile> files;
    final List<SummaryPart> parts;
    private final TopicTotals totals;
    private final long summary;
    private final long changedFiles;
    private volatile @Nullable List<SegmentRange> inSegments;

    Inventory(
            PartReader reader,
            TopicTotals totals,
            long summary,
            long changedFiles,
            Map<String, KeptFile> files,
            List<SummaryPart> parts) {
        this.reader = reader;
        this.totals = totals;
        this.summary = summary;
        this.changedFiles = changedFiles;
        this.files = files;
        this.parts = parts;
    }

    public long commit() {
        return totals.commit();
    }

    public TopicTotals totals() {
        return totals;
    }

    /** The commit of the summary that it started from, or 0. */
    public long summary() {
        return summary;
    }

    /** How many more files it has had to hold than that summary. */
    public long changedFiles() {
        return changedFiles;
    }

    /** Each file once, by itself or in a part. For sums, which then need no reading. */
    public Stream<FileGroup> groups() {
        return Stream.concat(files.values().stream(), parts.stream());
    }

    /** The offsets that are still in segments. Those go oldest first, so each partition has one range. */
    public List<SegmentRange> inSegments() {
        List<SegmentRange> ranges = inSegments;
        if (ranges == null) {
            ranges = List.copyOf(OffsetSet.hull(groups().filter(group -> group.liveIn(Layout.SEGMENTS))
                    .flatMap(group -> group.offsets().stream())));
            inSegments = ranges;
        }
        return ranges;
    }

    /** The first offset of a partition that retention has left. */
    public long earliest(int partition) {
        for (SegmentRange kept : inSegments()) {
            if (kept.partition() == partition) {
                return kept.firstOffset();
            }
        }
        return partition < totals.nextOffsets().size() ? totals.nextOffsets().get(partition) : 0;
    }

    /** The part of a view's gaps whose messages are still kept. */
    public OffsetSet fillable(String view, int version) {
        return OffsetSet.of(inSegments())
                .addAll(totals.inRaw())
                .removeAll(totals.view(view, version).built());
    }

    /** The gaps that keep a view from being complete. Messages that were gone before it could get them do not. */
    public OffsetSet awaited(String view, int version) {
        return fillable(view, version).addAll(totals.view(view, version).failed());
    }

    /** Visits the files that pass a test, in no order. The test also sees parts, as {@link FileGroup} explains. */
    public void forEach(Predicate<FileGroup> wanted, Consumer<KeptFile> visitor) throws IOException {
        files.values().stream().filter(wanted).forEach(visitor);
        visit(parts, wanted, visitor);
    }

    private void visit(List<SummaryPart> among, Predicate<FileGroup> wanted, Consumer<KeptFile> visitor)
            throws IOException {
        for (SummaryPart part : oldestFirst(among)) {
            if (wanted.test(part)) {
                SummaryPart.Content content = reader.read(part);
                content.files().stream().filter(wanted).forEach(visitor);
                visit(content.parts(), wanted, visitor);
            }
        }
    }

    static List<SummaryPart> oldestFirst(List<SummaryPart> parts) {
        return parts.stream()
                .sorted(Comparator.comparing(SummaryPart::ingestedFrom))
                .toList();
    }

    /** All the files that pass a test, oldest first. */
    public List<KeptFile> list(Predicate<FileGroup> wanted) throws IOException {
        List<KeptFile> found = new ArrayList<>();
        forEach(wanted, found::add);
        found.sort(KeptFile.OLDEST_FIRST);
        return found;
    }

    /** The first of {@link #list}. It holds no more than so many, and reads no part that cannot have one of them. */
    public List<KeptFile> oldest(Predicate<FileGroup> wanted, int limit) throws IOException {
        TreeSet<KeptFile> found = new TreeSet<>(KeptFile.OLDEST_FIRST);
        forEach(
                group -> (found.size() < limit
                                || !group.ingestedFrom().isAfter(found.last().ingestedFrom()))
                        && wanted.test(group),
                file -> {
                    found.add(file);
                    if (found.size() > limit) {
                        found.pollLast();
                    }
                });
        return List.copyOf(found);
    }

    /** The live files of a table that it holds itself, oldest first. Mostly they include the newest, and they take no reading. */
    public List<KeptFile> newest(String table) {
        return files.values().stream()
                .filter(file -> file.liveIn(table))
                .sorted(KeptFile.OLDEST_FIRST)
                .toList();
    }

    /** Those of these files that are kept, by their paths from the topic's folder. */
    public Map<String, KeptFile> find(Collection<String> paths) throws IOException {
        Map<String, KeptFile> found = new HashMap<>();
        PathSearch search = new PathSearch(
                paths.stream().filter(path -> !files.containsKey(path)).toList());
        paths.stream().filter(files::containsKey).forEach(path -> found.put(path, files.get(path)));
        visit(parts, search, file -> {
            search.found(file);
            found.put(file.path(), file);
        });
        return found;
    }

    /** Whether all these files are kept, and still live or still replaced as they were. */
    public boolean stillHas(Collection<KeptFile> known) throws IOException {
        Map<String, KeptFile> now = find(known.stream().map(KeptFile::path).toList());
        return known.stream().allMatch(file -> file.equals(now.get(file.path())));
    }
}

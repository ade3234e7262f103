package io.weir.lake.inventory;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.UniqueChange;
import io.weir.lake.manifest.ViewCounts;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A topic's offsets and counts after one commit.
 *
 * @param nextOffsets empty before the first commit
 * @param inRaw the offsets all of whose messages are still in raw Parquet
 * @param rawMessages how many messages have ever been written as raw Parquet, blanks included
 * @param views by {@link Layout#viewFolder}
 * @param retired by table, the offsets among which it has lost rows: one range for each partition, less later backfills
 * @param ingestedUntil when the last committed message was ingested, if a manifest says
 * @param beganAfter the commit that ended an earlier topic of this name, or 0
 * @param unique by {@link Layout#viewFolder}
 * @param thinned by table, the latest commit that rewrote one of its live files with fewer rows
 * @param erasedAt the latest commit of an erasure, or 0
 */
public record TopicTotals(
        long commit,
        Instant committedAt,
        List<Long> nextOffsets,
        List<SegmentRange> inRaw,
        long rawMessages,
        Map<String, ViewTotals> views,
        Map<String, List<SegmentRange>> retired,
        @Nullable Instant ingestedUntil,
        long beganAfter,
        @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, UniqueTotals> unique,
        @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, Long> thinned,
        long erasedAt) {
    public static final TopicTotals NONE = new TopicTotals(
            0, Instant.EPOCH, List.of(), List.of(), 0, Map.of(), Map.of(), null, 0, Map.of(), Map.of(), 0);

    public ViewTotals view(String name, int version) {
        return views.getOrDefault(Layout.viewFolder(name, version), ViewTotals.NONE);
    }

    public UniqueTotals unique(String view, int version) {
        return unique.getOrDefault(Layout.viewFolder(view, version), UniqueTotals.NONE);
    }

    /** 0 if no rewrite has taken rows from the table. */
    public long thinnedAt(String table) {
        return thinned.getOrDefault(table, 0L);
    }

    /** The offsets whose rows a view with {@code unique} has, and has not compared with the others yet. */
    public OffsetSet undeduplicated(String view, int version) {
        return OffsetSet.of(view(view, version).built())
                .removeAll(unique(view, version).offsets());
    }

    public long messages() {
        return nextOffsets.stream().mapToLong(Long::longValue).sum();
    }

    /** The committed offsets that a view came too late for, or failed on. */
    public OffsetSet gaps(String name, int version) {
        return OffsetSet.before(nextOffsets).removeAll(view(name, version).built());
    }

    /** The offsets of which a table has all the rows that it will ever get, or had them. */
    public List<SegmentRange> dealtWith(@Nullable String view, int version) {
        return view == null
                ? OffsetSet.before(nextOffsets).runs()
                : view(view, version).built();
    }

    /**
     * @param lost the live files that the commit retires and does not rewrite
     * @param thinnedTables those of which it rewrites a live file with fewer rows
     */
    TopicTotals after(Manifest manifest, List<KeptFile> lost, Set<String> thinnedTables) {
        if (manifest.endsTopic()) {
            return new TopicTotals(
                    manifest.commit(),
                    manifest.committedAt(),
                    List.of(),
                    List.of(),
                    0,
                    Map.of(),
                    Map.of(),
                    null,
                    manifest.commit(),
                    Map.of(),
                    Map.of(),
                    0);
        }
        OffsetSet raw = OffsetSet.of(inRaw);
        long written = rawMessages;
        for (Manifest.Segment segment : manifest.segments()) {
            long rows = segment.artifacts().stream()
                    .filter(artifact -> artifact.kind() == Artifact.Kind.RAW)
                    .mapToLong(Artifact::rows)
                    .sum();
            written += rows + segment.blanks();
            if (rows > 0) {
                raw.add(segment.range());
            }
        }
        Map<String, List<Map.Entry<SegmentRange, ViewCounts>>> byView = new HashMap<>();
        Stream.concat(manifest.backfilled().stream(), manifest.segments().stream())
                .forEach(segment -> segment.views()
                        .forEach((name, counts) -> byView.computeIfAbsent(
                                        Layout.viewFolder(name, counts.version()), key -> new ArrayList<>())
                                .add(Map.entry(segment.range(), counts))));
        Map<String, ViewTotals> next = new TreeMap<>(views);
        byView.forEach((key, own) ->
                next.put(key, views.getOrDefault(key, ViewTotals.NONE).after(own)));
        lost.stream().filter(file -> file.kind() == Artifact.Kind.RAW).forEach(file -> raw.removeAll(file.offsets()));
        Map<String, Long> nextThinned = new TreeMap<>(thinned);
        thinnedTables.forEach(table -> nextThinned.put(table, manifest.commit()));
        return new TopicTotals(
                manifest.commit(),
                manifest.committedAt(),
                manifest.nextOffsets(),
                raw.runs(),
                written,
                next,
                retiredAfter(manifest, lost),
                manifest.ingestedUntil() == null ? ingestedUntil : manifest.ingestedUntil(),
                beganAfter,
                uniqueAfter(manifest, lost),
                nextThinned,
                manifest.erased() == null ? erasedAt : manifest.commit());
    }

    private Map<String, UniqueTotals> uniqueAfter(Manifest manifest, List<KeptFile> lost) {
        Map<String, UniqueTotals> next = new TreeMap<>(unique);
        UniqueChange change = manifest.unique();
        if (change != null) {
            next.put(
                    Layout.viewFolder(change.view(), change.version()),
                    unique(change.view(), change.version()).after(change));
        }
        for (KeptFile file : lost) {
            if (file.kind() == Artifact.Kind.SUPERSEDED) {
                next.computeIfPresent(
                        Layout.viewFolder(requireNonNull(file.view()), requireNonNull(file.version())),
                        (table, old) -> new UniqueTotals(old.offsets(), old.superseded(), UniqueTotals.LOST));
            }
        }
        return next;
    }

    private Map<String, List<SegmentRange>> retiredAfter(Manifest manifest, List<KeptFile> lost) {
        Map<String, List<SegmentRange>> next = new TreeMap<>(retired);
        for (KeptFile file : lost) {
            next.put(
                    file.table(),
                    OffsetSet.hull(Stream.concat(
                            next.getOrDefault(file.table(), List.of()).stream(), file.offsets().stream())));
        }
        for (Manifest.Segment segment : manifest.backfilled()) {
            segment.views().forEach((view, counts) -> {
                for (String table : Layout.foldersOfView(view, counts.version())) {
                    next.computeIfPresent(
                            table,
                            (key, old) -> OffsetSet.of(old)
                                    .removeAll(List.of(segment.range()))
                                    .runs());
                }
            });
        }
        return next;
    }
}

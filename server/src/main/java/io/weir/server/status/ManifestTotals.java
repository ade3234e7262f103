package io.weir.server.status;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a topic's manifests add up to, as far as one of them.
 *
 * @param views by {@link Layout#viewFolder}
 */
record ManifestTotals(long commit, @Nullable Instant committedAt, List<Long> nextOffsets, Map<String, View> views) {
    static final ManifestTotals NONE = new ManifestTotals(0, null, List.of(), Map.of());

    View view(String name, int version) {
        return views.getOrDefault(Layout.viewFolder(name, version), View.NONE);
    }

    /** The committed messages that a view has no account of, or has failed on. */
    OffsetRanges gaps(View view) {
        return OffsetRanges.before(nextOffsets).without(view.built().runs());
    }

    ManifestTotals after(Manifest manifest) {
        Map<String, View> next = new TreeMap<>(views);
        Map<String, List<Part>> parts = new TreeMap<>();
        Stream.concat(manifest.backfilled().stream(), manifest.segments().stream())
                .forEach(segment -> segment.views()
                        .forEach((name, counts) -> parts.computeIfAbsent(
                                        Layout.viewFolder(name, counts.version()), key -> new ArrayList<>())
                                .add(new Part(name, segment, counts))));
        parts.forEach(
                (key, own) -> next.put(key, views.getOrDefault(key, View.NONE).after(own)));
        return new ManifestTotals(manifest.commit(), manifest.committedAt(), manifest.nextOffsets(), next);
    }

    /** One view's share of one segment. */
    private record Part(String view, Manifest.Segment segment, ViewCounts counts) {}

    /** A file, by its path from the topic's folder. */
    record File(String path, long bytes) {}

    /**
     * One version of a view.
     *
     * @param built the offsets that it kept, filtered or rejected
     * @param failed those that it failed on, and that no backfill has built since
     * @param rejects its latest files of rejects, oldest first. Retention may have removed them
     */
    record View(
            long kept,
            long filtered,
            long rejected,
            OffsetRanges built,
            OffsetRanges failed,
            StatusReport.@Nullable Failure failure,
            List<File> rejects) {
        private static final View NONE = new View(0, 0, 0, OffsetRanges.NONE, OffsetRanges.NONE, null, List.of());

        private View after(List<Part> parts) {
            List<SegmentRange> good = new ArrayList<>();
            List<SegmentRange> bad = new ArrayList<>();
            List<File> files = new ArrayList<>(rejects);
            StatusReport.Failure latest = failure;
            for (Part part : parts) {
                ViewCounts.Failure cause = part.counts().failure();
                (cause == null ? good : bad).add(part.segment().range());
                if (cause != null) {
                    latest = new StatusReport.Failure(part.segment().partition(), cause.offset(), cause.cause());
                }
                part.segment().artifacts().stream()
                        .filter(file -> file.kind() == Artifact.Kind.REJECTS
                                && part.view().equals(file.view()))
                        .forEach(file -> files.add(new File(file.path(), file.bytes())));
            }
            OffsetRanges nowFailed = failed.with(bad).without(good);
            return new View(
                    kept
                            + parts.stream()
                                    .mapToLong(part -> part.counts().kept())
                                    .sum(),
                    filtered
                            + parts.stream()
                                    .mapToLong(part -> part.counts().filtered())
                                    .sum(),
                    rejected
                            + parts.stream()
                                    .mapToLong(part -> part.counts().rejected())
                                    .sum(),
                    built.with(good),
                    nowFailed,
                    nowFailed.runs().isEmpty() ? null : latest,
                    List.copyOf(files.subList(Math.max(0, files.size() - RejectSamples.COUNT), files.size())));
        }
    }
}

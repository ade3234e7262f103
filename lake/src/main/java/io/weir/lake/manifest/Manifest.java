package io.weir.lake.manifest;

import com.fasterxml.jackson.annotation.JsonFormat;
import io.weir.lake.chain.Chain;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One commit of a topic. It is written after its files, and never changed.
 *
 * @param nextOffsets for each partition, the first offset after this commit
 * @param backfilled files added to segments of earlier commits: those of a view that came later, and rewrites
 * @param removed paths of the files that this commit retires
 * @param ingestedUntil no message of {@code segments} was ingested later; absent if there are none
 */
public record Manifest(
        String topic,
        long commit,

        @JsonFormat(pattern = "uuuu-MM-dd'T'HH:mm:ss.SSSX", timezone = "UTC", locale = "en")
        Instant committedAt,

        List<Long> nextOffsets,
        List<Segment> segments,
        List<Segment> backfilled,
        List<String> removed,
        @Nullable Instant ingestedUntil) {
    /** So that a manifest which has lost a field is found damaged as it is read. */
    public Manifest {
        Stream.of(topic, committedAt, nextOffsets, segments, backfilled, removed)
                .forEach(Objects::requireNonNull);
    }

    /** A commit that tells no ingest time. */
    public Manifest(
            String topic,
            long commit,
            Instant committedAt,
            List<Long> nextOffsets,
            List<Segment> segments,
            List<Segment> backfilled,
            List<String> removed) {
        this(topic, commit, committedAt, nextOffsets, segments, backfilled, removed, null);
    }

    /** A topic's manifests, by commit number. */
    public static Chain<Manifest> chain(Store store, String topic) {
        return new Chain<>(store, Layout.topic(topic) + "/commits", Manifest.class);
    }

    /** Whether what it retires has been rewritten, and has not come to the end of its retention. */
    public boolean rewritesFiles() {
        return backfilled.stream().anyMatch(Segment::rewrites);
    }

    /** Where the files that this commit retires may be. A segment has one name, whether it is public or private. */
    public List<String> removedPaths() {
        List<String> paths = new ArrayList<>();
        for (String path : removed) {
            paths.add(Layout.topic(topic) + "/" + path);
            if (SegmentRange.isSegment(path)) {
                paths.add(Layout.privateTopic(topic) + "/" + path);
            }
        }
        return paths;
    }

    /**
     * A segment, the files made from it, and each view's account of its messages. A rewrite has only the new files.
     *
     * @param blank how many of the messages are blanks; absent if none is
     * @param rewritten in a rewrite of a private segment, its new path
     */
    public record Segment(
            int partition,
            long firstOffset,
            long lastOffset,
            long messages,
            List<Artifact> artifacts,
            Map<String, ViewCounts> views,
            @Nullable Long blank,
            @Nullable String rewritten) {

        public Segment {
            Stream.of(artifacts, views).forEach(Objects::requireNonNull);
        }

        public Segment(SegmentRange range, List<Artifact> artifacts, Map<String, ViewCounts> views, long blanks) {
            this(
                    range.partition(),
                    range.firstOffset(),
                    range.lastOffset(),
                    range.messages(),
                    artifacts,
                    views,
                    blanks == 0 ? null : blanks,
                    null);
        }

        /** A rewrite of files of this range. {@code privateSegment} is the new path of its segment, if that is private. */
        public static Segment rewrite(
                SegmentRange range, List<Artifact> artifacts, long blanks, @Nullable String privateSegment) {
            return new Segment(
                    range.partition(),
                    range.firstOffset(),
                    range.lastOffset(),
                    range.messages(),
                    artifacts,
                    Map.of(),
                    blanks == 0 ? null : blanks,
                    privateSegment);
        }

        public long blanks() {
            return blank == null ? 0 : blank;
        }

        /** For an entry of {@code backfilled}: whether its files replace others. A view's own always come with counts. */
        public boolean rewrites() {
            return views.isEmpty();
        }

        public SegmentRange range() {
            return new SegmentRange(partition, firstOffset, lastOffset);
        }

        /** Where its file is: among the artifacts if segments are a public output, else in the private folder. */
        public String path(String topic) {
            boolean listed = artifacts.stream().anyMatch(artifact -> artifact.kind() == Artifact.Kind.SEGMENT);
            return (listed ? Layout.topic(topic) : Layout.privateTopic(topic)) + "/" + range().segmentPath();
        }
    }
}

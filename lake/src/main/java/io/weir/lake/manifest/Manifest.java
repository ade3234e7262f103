package io.weir.lake.manifest;

import com.fasterxml.jackson.annotation.JsonFormat;
import io.weir.lake.chain.Chain;
import io.weir.lake.chain.Floors;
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
 * @param backfilled files added to segments of this commit or earlier ones: those of a view that is being filled or came
 *     later, and rewrites
 * @param removed paths of the files that this commit retires, other than merged ones
 * @param ingestedUntil no message of {@code segments} was ingested later; absent if there are none
 * @param merged with {@code removedMerged}, absent in the manifests of releases that did not merge
 * @param alreadyReplaced true if merged files had taken the place of all that it retires, so that no table changes
 * @param summary the commit of the latest summary, if there is one
 * @param erased present if it is part of an erasure: how many messages that erases, in its first commit, and 0 in later ones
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
        @Nullable Instant ingestedUntil,
        @Nullable List<MergedFile> merged,
        @Nullable List<String> removedMerged,
        @Nullable Boolean alreadyReplaced,
        @Nullable Long summary,
        @Nullable UniqueChange unique,
        @Nullable Long erased) {
    /** So that a manifest which has lost a field is found damaged as it is read. */
    public Manifest {
        Stream.of(topic, committedAt, nextOffsets, segments, backfilled, removed)
                .forEach(Objects::requireNonNull);
    }

    /** A commit with none of the optional fields. */
    public Manifest(
            String topic,
            long commit,
            Instant committedAt,
            List<Long> nextOffsets,
            List<Segment> segments,
            List<Segment> backfilled,
            List<String> removed) {
        this(
                topic,
                commit,
                committedAt,
                nextOffsets,
                segments,
                backfilled,
                removed,
                null,
                null,
                null,
                null,
                null,
                null,
                null);
    }

    /** A topic's manifests, by commit number. */
    public static Chain<Manifest> chain(Store store, String topic) {
        Floors floors = new Floors(store, topic);
        return new Chain<>(
                store,
                Layout.topic(topic) + "/commits",
                Manifest.class,
                () -> floors.highest().manifests());
    }

    public List<MergedFile> mergedFiles() {
        return Objects.requireNonNullElse(merged, List.of());
    }

    /** The paths of all the files that it retires, merged or not. */
    public List<String> retired() {
        return Stream.concat(removed.stream(), Stream.ofNullable(removedMerged).flatMap(List::stream))
                .toList();
    }

    /** Whether the files that it retires or rewrites are those that tables were made of until now. */
    public boolean retiresLiveFiles() {
        return !Objects.equals(alreadyReplaced, true);
    }

    /** Whether it ends a topic that is removed. Any later commit is of a new topic, whose offsets start at 0. */
    public boolean endsTopic() {
        return nextOffsets.isEmpty();
    }

    /** Whether a topic whose latest manifest this is may have these offsets. */
    public boolean leadsTo(List<Long> offsets) {
        return endsTopic() ? offsets.stream().allMatch(offset -> offset == 0) : nextOffsets.equals(offsets);
    }

    /** 0 if there is none. */
    public long summaryCommit() {
        return Objects.requireNonNullElse(summary, 0L);
    }

    /** Where the files that this commit retires may be. A segment has one name, whether it is public or private. */
    public List<String> removedPaths() {
        return placesOf(retired());
    }

    /** The same, but for merged files. */
    public List<String> firstRemovedPaths() {
        return placesOf(removed);
    }

    private List<String> placesOf(List<String> files) {
        List<String> paths = new ArrayList<>();
        for (String path : files) {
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
     * @param ingestedUntil in a backfill, when the last of the messages was ingested
     */
    public record Segment(
            int partition,
            long firstOffset,
            long lastOffset,
            long messages,
            List<Artifact> artifacts,
            Map<String, ViewCounts> views,
            @Nullable Long blank,
            @Nullable String rewritten,
            @Nullable Instant ingestedUntil) {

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
                    null,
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
                    privateSegment,
                    null);
        }

        public Segment withIngestedUntil(Instant time) {
            return new Segment(partition, firstOffset, lastOffset, messages, artifacts, views, blank, rewritten, time);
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

package io.weir.lake.inventory;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.SegmentRange;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A committed file that has not been retired. {@link MergedFile} explains the fields that they share.
 *
 * @param sha256 absent for a private segment, whose {@code bytes} are not known either
 * @param commit the one that added it
 * @param generation 0 for a first file: one that was made from messages
 */
public record KeptFile(
        Artifact.Kind kind,
        @Nullable String view,
        @Nullable Integer version,
        String path,
        long rows,
        long bytes,
        @Nullable String sha256,
        long commit,
        List<SegmentRange> offsets,
        Instant ingestedFrom,
        Instant ingestedUntil,
        int generation,
        @Nullable List<String> sortBy,
        @Nullable Instant replacedAt)
        implements FileGroup {
    /** The files of a folder in this order have each partition's rows in the order of their offsets, but for a gap in a merged one that was filled later. */
    public static final Comparator<KeptFile> OLDEST_FIRST = Comparator.comparing(KeptFile::ingestedFrom)
            .thenComparing(KeptFile::ingestedUntil)
            .thenComparingInt(file -> file.range().partition())
            .thenComparingLong(file -> file.range().firstOffset())
            .thenComparing(KeptFile::path);

    public static KeptFile first(Artifact file, long commit, SegmentRange range, Instant ingested) {
        return new KeptFile(
                file.kind(),
                file.view(),
                file.version(),
                file.path(),
                file.rows(),
                file.bytes(),
                file.sha256(),
                commit,
                List.of(range),
                ingested,
                ingested,
                0,
                null,
                null);
    }

    static KeptFile privateSegment(String path, long commit, SegmentRange range, Instant ingested) {
        return new KeptFile(
                Artifact.Kind.SEGMENT,
                null,
                null,
                path,
                range.messages(),
                0,
                null,
                commit,
                List.of(range),
                ingested,
                ingested,
                0,
                null,
                null);
    }

    public static KeptFile of(MergedFile file, long commit) {
        return new KeptFile(
                file.kind(),
                file.view(),
                file.version(),
                file.path(),
                file.rows(),
                file.bytes(),
                file.sha256(),
                commit,
                file.offsets(),
                file.ingestedFrom(),
                file.ingestedUntil(),
                file.generation(),
                file.sortBy(),
                null);
    }

    KeptFile withReplacedAt(@Nullable Instant time) {
        return new KeptFile(
                kind,
                view,
                version,
                path,
                rows,
                bytes,
                sha256,
                commit,
                offsets,
                ingestedFrom,
                ingestedUntil,
                generation,
                sortBy,
                time);
    }

    @Override
    public String table() {
        return Layout.tableOf(path);
    }

    public String folder() {
        return Layout.folderOf(path);
    }

    @Override
    public boolean merged() {
        return path.startsWith(Layout.MERGED);
    }

    @Override
    public long files() {
        return 1;
    }

    /** The first of its ranges. A segment and a first file have no other. */
    public SegmentRange range() {
        return offsets.get(0);
    }

    /** From the lake's root. */
    public String lakePath(String topic) {
        return (sha256 == null ? Layout.privateTopic(topic) : Layout.topic(topic)) + "/" + path;
    }
}

package io.weir.lake.manifest;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file that has the rows of several others of one folder, and takes their place.
 *
 * @param path from the topic's folder
 * @param offsets it has all the rows that its folder has of these, and no others
 * @param ingestedFrom the earliest {@code ingested_until} among the first files whose rows it has
 * @param generation how often the most rewritten of its rows has been merged
 * @param sortBy present if its rows are sorted: by these columns, and then by partition, offset and index
 */
public record MergedFile(
        Artifact.Kind kind,
        @Nullable String view,
        @Nullable Integer version,
        String path,
        long rows,
        long bytes,
        String sha256,
        List<String> replaces,
        List<SegmentRange> offsets,
        Instant ingestedFrom,
        Instant ingestedUntil,
        int generation,
        @Nullable List<String> sortBy) {
    public MergedFile {
        Stream.of(kind, path, sha256, replaces, offsets, ingestedFrom, ingestedUntil)
                .forEach(Objects::requireNonNull);
    }

    /** A file of a keyed table, which replaces none. */
    public static MergedFile derived(
            Artifact file, List<SegmentRange> offsets, Instant ingestedFrom, Instant ingestedUntil) {
        return new MergedFile(
                file.kind(),
                file.view(),
                file.version(),
                file.path(),
                file.rows(),
                file.bytes(),
                file.sha256(),
                List.of(),
                offsets,
                ingestedFrom,
                ingestedUntil,
                1,
                null);
    }
}

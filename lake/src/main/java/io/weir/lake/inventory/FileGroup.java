package io.weir.lake.inventory;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A file, or a part of a summary that stands for many files of one table. A search tests both alike, so a condition that
 * holds for a file must hold for its part: such as "overlaps these offsets", or "is older than".
 */
public sealed interface FileGroup permits KeptFile, SummaryPart {
    Artifact.Kind kind();

    /** As {@link Layout#tableOf} gives it. */
    String table();

    boolean merged();

    long files();

    long bytes();

    /** Its rows are all of these offsets. */
    List<SegmentRange> offsets();

    /** The earliest among its files. So are the other two times. */
    Instant ingestedFrom();

    Instant ingestedUntil();

    /** When a merged file took its place. */
    @Nullable
    Instant replacedAt();

    /** Whether its table is made of it. If not, it is only kept for those who do not read merged files, or not yet. */
    default boolean live() {
        return replacedAt() == null;
    }

    default boolean liveIn(String table) {
        return live() && table().equals(table);
    }

    default boolean overlaps(SegmentRange range) {
        return offsets().stream().anyMatch(range::overlaps);
    }
}

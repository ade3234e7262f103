package io.weir.upkeep.audit;

import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import org.jspecify.annotations.Nullable;

/**
 * A file that a commit added.
 *
 * @param artifact absent for a private segment, which has only its checksums
 */
public record ListedFile(
        long commit, SegmentRange range, @Nullable Artifact artifact) {}

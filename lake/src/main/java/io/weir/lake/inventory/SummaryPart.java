package io.weir.lake.inventory;

import io.weir.lake.chain.Checksummed;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Names a {@link Content} that is stored apart from its summary, and never changes, so that later summaries share it. Its
 * files are alike in table, in being merged, and in being replaced.
 *
 * @param depth 0 if it lists files, else one more than the parts that it lists
 */
public record SummaryPart(
        String name,
        int depth,
        Artifact.Kind kind,
        String table,
        boolean merged,
        long files,
        long bytes,
        List<SegmentRange> offsets,
        Instant ingestedFrom,
        Instant ingestedUntil,
        @Nullable Instant replacedAt)
        implements FileGroup {
    static SummaryPart of(String name, int depth, List<? extends FileGroup> members) {
        FileGroup any = members.get(0);
        return new SummaryPart(
                name,
                depth,
                any.kind(),
                any.table(),
                any.merged(),
                members.stream().mapToLong(FileGroup::files).sum(),
                members.stream().mapToLong(FileGroup::bytes).sum(),
                OffsetSet.hull(members.stream().flatMap(member -> member.offsets().stream())),
                Collections.min(members.stream().map(FileGroup::ingestedFrom).toList()),
                Collections.min(members.stream().map(FileGroup::ingestedUntil).toList()),
                members.stream()
                        .flatMap(member -> Stream.ofNullable(member.replacedAt()))
                        .min(Comparator.naturalOrder())
                        .orElse(null));
    }

    /** What a part's file holds. */
    @Checksummed
    public record Content(List<KeptFile> files, List<SummaryPart> parts) {}
}

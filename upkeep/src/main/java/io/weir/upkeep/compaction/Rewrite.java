package io.weir.upkeep.compaction;

import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.decision.Decision;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A committed file, and what takes its place under a new name, for a repair or an erasure.
 *
 * @param built absent if nothing does
 * @param blanks among the messages of its offsets, as far as that is known
 */
public record Rewrite(KeptFile old, FileMerger.@Nullable Result built, long blanks) {
    /**
     * Retires the old files and adds the new. They must all be live, or all replaced. It takes out of the list, and discards, those
     * whose old file has changed since.
     *
     */
    public static Optional<Amendment> ofAll(
            List<Rewrite> rewrites, AmendmentCommitter amendments, Decision last, Staging staging, Moves moreMoves)
            throws IOException {
        long commit = last.commit() + 1;
        List<Manifest.Segment> segments = new ArrayList<>();
        List<MergedFile> merged = new ArrayList<>();
        Map<String, String> moves = new TreeMap<>();
        for (Rewrite rewrite : List.copyOf(rewrites)) {
            KeptFile old = rewrite.old();
            FileMerger.Result built = rewrite.built();
            if (!amendments.inventory(last).stillHas(List.of(old))) {
                rewrites.remove(rewrite);
                if (built != null) {
                    staging.discard(built.file());
                }
                continue;
            }
            moreMoves.add(old, moves);
            if (built == null) {
                continue;
            }
            Artifact artifact = built.file().artifact().replacing(old.path(), commit);
            moves.put(built.file().stagedPath(), SegmentRange.rewrittenPath(old.lakePath(amendments.topic()), commit));
            if (old.merged()) {
                merged.add(new FileMerger.Result(new StagedFile(built.file().stagedPath(), artifact), built.sortBy())
                        .replacing(List.of(old), old.offsets()));
            } else if (old.sha256() == null) {
                segments.add(Manifest.Segment.rewrite(old.range(), List.of(), rewrite.blanks(), artifact.path()));
            } else {
                segments.add(Manifest.Segment.rewrite(old.range(), List.of(artifact), rewrite.blanks(), null));
            }
        }
        return rewrites.isEmpty()
                ? Optional.empty()
                : Optional.of(Amendment.adding(segments, merged, moves)
                        .andRemoving(
                                rewrites.stream()
                                        .map(rewrite -> rewrite.old().path())
                                        .toList(),
                                !rewrites.get(0).old().live()));
    }

    /** Adds to a decision's moves what else is to happen to an old file. */
    public interface Moves {
        void add(KeptFile old, Map<String, String> moves) throws IOException;
    }
}

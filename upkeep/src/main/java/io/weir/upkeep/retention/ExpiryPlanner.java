package io.weir.upkeep.retention;

import io.weir.lake.chain.Chain;
import io.weir.lake.decision.Decision;
import io.weir.lake.decision.RetentionProgress;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Works out which files of one kind go next. They go a commit at a time and oldest first, which subscribers rely on.
 * It reads on from where the last decision says that retention stands.
 */
final class ExpiryPlanner {
    static final int FILES_PER_STEP = 2000;
    private static final int COMMITS_PER_STEP = 1000;

    /** A step that retires nothing is worth a decision once it saves reading this many manifests. */
    private static final int COMMITS_WORTH_SKIPPING = 100;

    private final Chain<Manifest> manifests;
    private final Artifact.Kind kind;

    /** Backfilled files are as old as their messages, and are listed by later commits. These are their offsets. */
    private final NavigableMap<Long, List<SegmentRange>> backfills = new TreeMap<>();

    private long searchedForBackfills;

    ExpiryPlanner(Chain<Manifest> manifests, Artifact.Kind kind) {
        this.manifests = manifests;
        this.kind = kind;
    }

    Optional<Step> next(Decision last, Predicate<Manifest> isExpired) throws IOException {
        RetentionProgress from = last.retired(kind);
        List<String> paths = new ArrayList<>();
        long through = from.through();
        while (through < Math.min(last.commit(), from.through() + COMMITS_PER_STEP) && paths.size() < FILES_PER_STEP) {
            Manifest manifest = manifests.read(through + 1);
            if (!manifest.segments().isEmpty() && !isExpired.test(manifest)) {
                break;
            }
            manifest.segments().forEach(segment -> collect(segment, paths));
            through++;
        }
        boolean mayBeBackfilled = kind == Artifact.Kind.VIEW || kind == Artifact.Kind.REJECTS;
        RetentionProgress to = new RetentionProgress(
                through,
                mayBeBackfilled && through > 0 ? collectBackfilled(last, from, through, paths) : last.commit());
        return paths.isEmpty() && through - from.through() < COMMITS_WORTH_SKIPPING
                ? Optional.empty()
                : Optional.of(new Step(from, to, paths));
    }

    private void collect(Manifest.Segment segment, List<String> paths) {
        if (kind == Artifact.Kind.SEGMENT) {
            // A private one is among no artifacts.
            paths.add(segment.range().segmentPath());
        } else {
            segment.artifacts().stream()
                    .filter(artifact -> artifact.kind() == kind)
                    .forEach(artifact -> paths.add(artifact.path()));
        }
    }

    /** Returns the last commit whose backfills it took into account. */
    private long collectBackfilled(Decision last, RetentionProgress from, long through, List<String> paths)
            throws IOException {
        findBackfills(Math.min(from.through(), from.backfills()), last.commit());
        List<Long> none = Collections.nCopies(last.nextOffsets().size(), 0L);
        List<Long> before =
                from.through() == 0 ? none : manifests.read(from.through()).nextOffsets();
        List<Long> after = manifests.read(through).nextOffsets();
        for (Map.Entry<Long, List<SegmentRange>> backfill : backfills.entrySet()) {
            boolean isNew = backfill.getKey() > from.backfills();
            if (isNew && paths.size() >= FILES_PER_STEP) {
                return backfill.getKey() - 1;
            }
            List<Long> start = isNew ? none : before;
            Predicate<SegmentRange> due = range -> range.lastOffset() >= start.get(range.partition())
                    && range.firstOffset() < after.get(range.partition());
            if (backfill.getValue().stream().anyMatch(due)) {
                manifests.read(backfill.getKey()).backfilled().stream()
                        .filter(segment -> !segment.rewrites() && due.test(segment.range()))
                        .forEach(segment -> collect(segment, paths));
            }
        }
        return last.commit();
    }

    private void findBackfills(long settled, long last) throws IOException {
        backfills.headMap(settled, true).clear();
        for (long commit = Math.max(settled, searchedForBackfills) + 1; commit <= last; commit++) {
            OffsetSet offsets = new OffsetSet();
            manifests.read(commit).backfilled().forEach(segment -> offsets.add(segment.range()));
            if (offsets.size() > 0) {
                backfills.put(commit, offsets.runs());
            }
            searchedForBackfills = commit;
        }
    }

    /** To retire these files takes retention from one place to the other. */
    record Step(RetentionProgress from, RetentionProgress to, List<String> paths) {}
}

package io.weir.lake.history;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.Rewrites;
import io.weir.lake.manifest.SegmentRange;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** Finds a topic's committed segments by searching its manifests, whose offsets only grow. Safe for many threads. */
final class SegmentLocator {
    private static final int CACHED_COMMITS = 64;

    private final String topic;
    private final Chain<Manifest> manifests;
    private volatile Map.Entry<List<Long>, Rewrites> rewrites = Map.entry(List.of(), new Rewrites());
    private final Map<Long, Commit> cache = Collections.synchronizedMap(new LinkedHashMap<>(16, 0.75f, true) {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Long, Commit> eldest) {
            return size() > CACHED_COMMITS;
        }
    });

    SegmentLocator(Lake lake, String topic) {
        this.topic = topic;
        this.manifests = lake.manifests(topic);
    }

    /** The segment of a committed offset. The search starts at {@code fromCommit}, which must not be past it. */
    Segment find(int partition, long offset, long fromCommit, Decision last) throws IOException {
        long lastCommit = last.commit();
        long low = fromCommit;
        long high = low;
        for (long step = 1; high < lastCommit && !commit(high).covers(partition, offset); step *= 2) {
            low = high + 1;
            high = Math.min(lastCommit, high + step);
        }
        while (low < high) {
            long middle = (low + high) >>> 1;
            if (commit(middle).covers(partition, offset)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        for (Segment segment : commit(low).segments()) {
            if (segment.holds(partition, offset)) {
                return last.rewrites().isEmpty()
                        ? segment
                        : new Segment(low, segment.range(), rewrites(last).segmentPath(topic, listed(segment)));
            }
        }
        throw new CorruptLakeException(
                manifests.path(low), "has no segment for offset " + offset + " of partition " + partition);
    }

    /** The raw files that hold the same messages, if the topic has them. Retention may have taken them. */
    List<Artifact> rawFiles(Segment segment, Decision last) throws IOException {
        return rewrites(last).rawFiles(listed(segment));
    }

    private Manifest.Segment listed(Segment segment) throws IOException {
        return manifests.read(segment.commit()).segments().stream()
                .filter(listed -> listed.range().equals(segment.range()))
                .findAny()
                .orElseThrow();
    }

    private Rewrites rewrites(Decision last) throws IOException {
        Map.Entry<List<Long>, Rewrites> known = rewrites;
        if (!known.getKey().equals(last.rewrites())) {
            known = Map.entry(last.rewrites(), Rewrites.read(manifests, last.rewrites()));
            rewrites = known;
        }
        return known.getValue();
    }

    /**
     * Where a partition goes on, given one of its segments whose file is gone. Segments are retired oldest first, so
     * the latest manifest that retires any of the partition's tells. Nothing if none retires this one.
     */
    OptionalLong firstKeptAfter(Segment gone) throws IOException {
        int partition = gone.range().partition();
        for (long number = manifests.lastNumber(); number > gone.commit(); number--) {
            long kept = commit(number).keptFrom().getOrDefault(partition, 0L);
            if (kept > gone.range().lastOffset()) {
                return OptionalLong.of(kept);
            }
        }
        return OptionalLong.empty();
    }

    private Commit commit(long number) throws IOException {
        Commit commit = cache.get(number);
        if (commit == null) {
            commit = summarize(manifests.read(number));
            cache.put(number, commit);
        }
        return commit;
    }

    private Commit summarize(Manifest manifest) {
        Map<Integer, Long> keptFrom = new HashMap<>();
        if (!manifest.rewritesFiles()) {
            manifest.removed().stream()
                    .filter(SegmentRange::isSegment)
                    .flatMap(path -> SegmentRange.ofPath(path).stream())
                    .forEach(range -> keptFrom.merge(range.partition(), range.lastOffset() + 1, Math::max));
        }
        List<Segment> segments = manifest.segments().stream()
                .map(segment -> new Segment(manifest.commit(), segment.range(), segment.path(topic)))
                .toList();
        return new Commit(manifest.nextOffsets(), segments, keptFrom);
    }

    record Segment(long commit, SegmentRange range, String path) {
        boolean holds(int partition, long offset) {
            return range.partition() == partition && range.firstOffset() <= offset && offset <= range.lastOffset();
        }
    }

    /** A manifest without its lists of files, which can be long. */
    private record Commit(List<Long> nextOffsets, List<Segment> segments, Map<Integer, Long> keptFrom) {
        boolean covers(int partition, long offset) {
            return offset < nextOffsets.get(partition);
        }
    }
}

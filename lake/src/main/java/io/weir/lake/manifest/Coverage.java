package io.weir.lake.manifest;

import io.weir.lake.chain.Chain;
import io.weir.lake.layout.Layout;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Which offsets of a topic each view has dealt with, and which can still be read. It reads each manifest once, and
 * holds only runs of offsets. For one thread.
 */
public final class Coverage {
    private final Chain<Manifest> manifests;
    private final OffsetSet committed = new OffsetSet();
    private final OffsetSet inSegments = new OffsetSet();
    private final OffsetSet inRaw = new OffsetSet();
    private final Map<String, OffsetSet> built = new HashMap<>();
    private long commit;

    public Coverage(Chain<Manifest> manifests) {
        this.manifests = manifests;
    }

    /** The last commit that it has read. */
    public long commit() {
        return commit;
    }

    /** Reads the manifests that it has not seen, up to this one. */
    public Coverage advanceTo(long last) throws IOException {
        while (commit < last) {
            include(manifests.read(commit + 1));
        }
        return this;
    }

    /** Takes the next manifest, from a caller that reads them anyway. */
    public void include(Manifest manifest) {
        for (Manifest.Segment segment : manifest.segments()) {
            committed.add(segment.range());
            inSegments.add(segment.range());
            if (segment.artifacts().stream().anyMatch(artifact -> artifact.kind() == Artifact.Kind.RAW)) {
                inRaw.add(segment.range());
            }
            includeViews(segment);
        }
        manifest.backfilled().forEach(this::includeViews);
        for (String path : manifest.rewritesFiles() ? List.<String>of() : manifest.removed()) {
            if (SegmentRange.isSegment(path)) {
                SegmentRange.ofPath(path).ifPresent(inSegments::remove);
            } else if (path.startsWith("raw/")) {
                SegmentRange.ofPath(path).ifPresent(inRaw::remove);
            }
        }
        commit = manifest.commit();
    }

    private void includeViews(Manifest.Segment segment) {
        segment.views().forEach((view, counts) -> {
            if (counts.failed() == 0) {
                built(view, counts.version()).add(segment.range());
            }
        });
    }

    /** Whether the view has dealt with these offsets. That stays so when its files are retired. */
    public boolean has(String view, int version, SegmentRange range) {
        return built(view, version).overlaps(range);
    }

    public boolean isInSegments(SegmentRange range) {
        return inSegments.contains(range);
    }

    public boolean isInRaw(SegmentRange range) {
        return inRaw.contains(range);
    }

    /** The committed offsets that the view came too late for, or failed on. */
    public OffsetSet gaps(String view, int version) {
        return lacking(view, version, committed);
    }

    /** The part of the gaps whose messages are still kept, so that a backfill can fill it. */
    public OffsetSet fillableGaps(String view, int version) {
        return lacking(view, version, inSegments, inRaw);
    }

    private OffsetSet lacking(String view, int version, OffsetSet... among) {
        OffsetSet lacking = new OffsetSet();
        for (OffsetSet offsets : among) {
            offsets.runs().forEach(lacking::add);
        }
        built(view, version).runs().forEach(lacking::remove);
        return lacking;
    }

    private OffsetSet built(String view, int version) {
        return built.computeIfAbsent(Layout.viewFolder(view, version), folder -> new OffsetSet());
    }
}

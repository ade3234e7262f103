package io.weir.upkeep.repair;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.upkeep.audit.TopicAudit;
import java.util.ArrayList;
import java.util.List;

/** What an audit found to be left of a topic's messages and rows, among live files and replaced ones. */
final class SoundCopies {
    private final String topic;
    private final TopicAudit.Findings found;
    private final List<KeptFile> raw = new ArrayList<>();
    private final OffsetSet inRaw;

    SoundCopies(String topic, TopicAudit.Findings found) {
        this.topic = topic;
        this.found = found;
        this.inRaw = OffsetSet.of(found.inventory().totals().inRaw());
        for (KeptFile file : found.files().values()) {
            if (file.liveIn(Layout.RAW)) {
                List<KeptFile> copies = isSound(file) ? List.of(file) : firstFilesOf(file);
                raw.addAll(copies);
                inRaw.removeAll(copies.isEmpty() ? file.offsets() : List.of());
            }
        }
    }

    boolean isSound(KeptFile file) {
        return !found.damaged().contains(file.lakePath(topic));
    }

    /** The first files that a merged one was made of, oldest first. None unless all are there and sound. */
    List<KeptFile> firstFilesOf(KeptFile merged) {
        OffsetSet offsets = OffsetSet.of(merged.offsets());
        List<KeptFile> files = found.files().values().stream()
                .filter(file -> !file.merged()
                        && !file.live()
                        && offsets.contains(file.range())
                        && file.folder().equals(merged.folder())
                        && isSound(file))
                .sorted(KeptFile.OLDEST_FIRST)
                .toList();
        return merged.merged() && files.stream().mapToLong(KeptFile::rows).sum() == merged.rows() ? files : List.of();
    }

    /** Sound or not, oldest first. */
    List<KeptFile> segmentsOf(SegmentRange range) {
        return found.files().values().stream()
                .filter(file -> file.kind() == Artifact.Kind.SEGMENT && file.overlaps(range))
                .sorted(KeptFile.OLDEST_FIRST)
                .toList();
    }

    /** The parts of these ranges all of whose messages are in sound raw files. */
    List<SegmentRange> inRaw(List<SegmentRange> ranges) {
        return inRaw.within(ranges);
    }

    List<KeptFile> rawFilesOf(SegmentRange range) {
        return raw.stream().filter(file -> file.overlaps(range)).toList();
    }
}

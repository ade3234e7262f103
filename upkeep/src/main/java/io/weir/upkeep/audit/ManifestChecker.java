package io.weir.upkeep.audit;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.InventoryBuilder;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes a topic's manifests in order, checks that each adds up and continues the last, and works out what is kept. */
final class ManifestChecker {
    private final String topic;
    private final Chain<Manifest> manifests;
    private final Consumer<Fault> faults;
    private final Map<Integer, Long> nextOffsets = new HashMap<>();
    private final InventoryBuilder inventory;
    private long commit;

    /** @param inventory where it starts, and what it adds to */
    ManifestChecker(Lake lake, String topic, InventoryBuilder inventory, Consumer<Fault> faults) {
        this.topic = topic;
        this.manifests = lake.manifests(topic);
        this.faults = faults;
        this.inventory = inventory;
        inventory.totals().nextOffsets().forEach(offset -> nextOffsets.put(nextOffsets.size(), offset));
    }

    long messages() {
        return nextOffsets.values().stream().mapToLong(Long::longValue).sum();
    }

    void include(long number, Manifest manifest) throws IOException {
        commit = number;
        if (manifest.commit() != number || !manifest.topic().equals(topic)) {
            fault("calls itself commit " + manifest.commit() + " of topic " + manifest.topic());
        }
        for (Manifest.Segment segment : manifest.segments()) {
            advance(segment.partition(), segment.firstOffset());
            nextOffsets.put(segment.partition(), segment.lastOffset() + 1);
            include(segment);
        }
        for (int partition = 0; partition < manifest.nextOffsets().size(); partition++) {
            advance(partition, manifest.nextOffsets().get(partition));
        }
        for (Manifest.Segment segment : manifest.backfilled()) {
            if (segment.lastOffset() >= nextOffsets.getOrDefault(segment.partition(), 0L)) {
                fault("backfills " + segment.range().describe() + ", which are not committed");
            }
            if (!segment.rewrites()) {
                include(segment);
            }
        }
        inventory.include(manifest, this::fault);
        if (manifest.endsTopic()) {
            nextOffsets.clear();
        }
    }

    private void advance(int partition, long offset) {
        long expected = nextOffsets.getOrDefault(partition, 0L);
        if (offset > expected) {
            fault("leaves a gap: " + new SegmentRange(partition, expected, offset - 1).describe()
                    + " are in no segment");
        } else if (offset < expected) {
            fault("goes back over " + new SegmentRange(partition, offset, expected - 1).describe());
        }
        nextOffsets.put(partition, offset);
    }

    private void include(Manifest.Segment segment) {
        String where = " for " + segment.range().describe();
        long messages = segment.range().messages();
        if (segment.messages() != messages) {
            fault("counts " + segment.messages() + " messages" + where);
        }
        for (Artifact.Kind kind : List.of(Artifact.Kind.SEGMENT, Artifact.Kind.RAW)) {
            long rows = rows(segment, kind, null);
            if (rows != 0 && rows != messages - (kind == Artifact.Kind.RAW ? segment.blanks() : 0)) {
                fault("lists " + rows + " " + kind.label() + " rows" + where);
            }
        }
        segment.views().forEach((view, counts) -> checkCounts(segment, view, counts));
        for (Artifact artifact : segment.artifacts()) {
            if (artifact.view() != null && !segment.views().containsKey(artifact.view())) {
                fault("has files of view " + artifact.view() + " and no counts" + where);
            }
        }
    }

    private void checkCounts(Manifest.Segment segment, String view, ViewCounts counts) {
        String subject = "view " + view + ", " + segment.range().describe() + ": ";
        long accounted = counts.kept() + counts.filtered() + counts.rejected() + counts.failed();
        if (accounted != segment.range().messages()) {
            fault(subject + "kept, filtered, rejected and failed add up to " + accounted + ", and not to "
                    + segment.range().messages());
        }
        // A kept message gives one row, or more with explode.
        long rows = rows(segment, Artifact.Kind.VIEW, view);
        if (rows < counts.kept() || (counts.kept() == 0 && rows > 0)) {
            fault(subject + counts.kept() + " messages are kept, and its files have " + rows + " rows");
        }
        long csvRows = rows(segment, Artifact.Kind.CSV, view);
        if (csvRows != 0 && csvRows != rows) {
            fault(subject + "its files have " + rows + " rows, and its CSV has " + csvRows);
        }
        long rejects = rows(segment, Artifact.Kind.REJECTS, view);
        if (rejects != counts.rejected()) {
            fault(subject + counts.rejected() + " messages are rejected, and its rejects have " + rejects + " rows");
        }
        if (inventory.totals().view(view, counts.version()).built().stream().anyMatch(segment.range()::overlaps)) {
            fault(subject + "an earlier commit has already built them");
        }
    }

    private static long rows(Manifest.Segment segment, Artifact.Kind kind, @Nullable String view) {
        return segment.artifacts().stream()
                .filter(artifact -> artifact.kind() == kind && Objects.equals(artifact.view(), view))
                .mapToLong(Artifact::rows)
                .sum();
    }

    private void fault(String problem) {
        faults.accept(new Fault(manifests.path(commit), problem));
    }
}

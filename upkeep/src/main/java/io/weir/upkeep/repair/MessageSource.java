package io.weir.upkeep.repair;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.BlankFiller;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.segment.SegmentRemains;
import io.weir.lake.store.Store;
import io.weir.upkeep.audit.ListedFile;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The best copy that is left of one segment's messages: the segment, else its raw Parquet, else what is sound of the segment. */
final class MessageSource {
    private final SegmentRange range;
    private final Opener opener;
    private final String remedy;
    private final List<SegmentRange> gone;
    private long blanks;

    /** @param files the kept files of these offsets, by path, in which order raw files are by day */
    MessageSource(
            RepairRun run, TableFormat format, SegmentRange range, Map<String, ListedFile> files, Set<String> damaged)
            throws IOException {
        this.range = range;
        Store store = run.lake.store();
        Optional<String> segment = files.keySet().stream()
                .filter(path -> SegmentRange.isSegment(Layout.withinTopic(run.topic, path)))
                .findAny();
        List<Artifact> raw = files.values().stream()
                .flatMap(file -> Stream.ofNullable(file.artifact()))
                .filter(file -> file.kind() == Artifact.Kind.RAW)
                .toList();
        if (segment.isPresent() && !damaged.contains(segment.get())) {
            opener = () -> new SegmentReader(store, segment.get()).messages();
            remedy = "rebuild it from the segment";
        } else if (!raw.isEmpty()
                && raw.stream().noneMatch(file -> damaged.contains(Layout.topic(run.topic) + "/" + file.path()))) {
            opener = () -> RawMessages.open(store, run.topic, range, raw, format);
            remedy = "rebuild it from raw Parquet";
        } else {
            Manifest manifest = run.lake
                    .manifests(run.topic)
                    .read(files.values().stream()
                            .mapToLong(ListedFile::commit)
                            .min()
                            .orElseThrow());
            long timeMicros = ChronoUnit.MICROS.between(
                    Instant.EPOCH, Objects.requireNonNullElse(manifest.ingestedUntil(), manifest.committedAt()));
            opener = () -> new BlankFiller(
                    segment.isPresent() ? new SegmentRemains(store, segment.get(), range) : () -> null,
                    range,
                    timeMicros);
            remedy = segment.isPresent()
                    ? "rebuild it from what is sound of the segment"
                    : "set it aside, as its messages are no longer kept";
        }
        BatchReader messages = opener.open();
        for (Batch batch = messages.next(); batch != null; batch = messages.next()) {
            blanks += batch.blanks();
        }
        // From raw Parquet, these are offsets whose loss has been told of before.
        gone = messages instanceof BlankFiller filler ? filler.filled() : List.of();
    }

    SegmentRange range() {
        return range;
    }

    /** Completes "would …". */
    String remedy() {
        return remedy;
    }

    /** The offsets for which it has to make blanks. */
    List<SegmentRange> gone() {
        return gone;
    }

    long blanks() {
        return blanks;
    }

    BatchReader open() throws IOException {
        return opener.open();
    }

    private interface Opener {
        BatchReader open() throws IOException;
    }
}

package io.weir.upkeep.repair;

import com.google.common.collect.Comparators;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.BlockCompressor;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.SegmentWriter;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.topic.TopicDefinition;
import io.weir.upkeep.compaction.FileMerger;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Stages a file with the content of a damaged one, from what is sound of the same offsets. */
final class FileRebuilder {
    /** A merged file is made again from so many messages at a time. */
    private static final long PIECE_MESSAGES = 250_000;

    private final RepairRun run;
    private final TableFormat format;
    private final Staging staging;

    FileRebuilder(RepairRun run, TableFormat format, Staging staging) {
        this.run = run;
        this.format = format;
        this.staging = staging;
    }

    StagedFile segment(MessageSource source) throws IOException {
        SegmentRange range = source.range();
        try (SegmentWriter writer = new SegmentWriter(
                staging.create(),
                new BlockCompressor(() -> Integer.MAX_VALUE),
                range.partition(),
                range.firstOffset())) {
            BatchReader batches = source.open();
            for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
                writer.write(batch);
            }
            return writer.finish();
        }
    }

    FileMerger.Result mergedAgain(KeptFile damaged, List<KeptFile> firstFiles) throws IOException {
        // Rows that were backfilled may have come later in the damaged file than they do here.
        boolean sameOrder = damaged.sortBy() == null
                && Comparators.isInOrder(firstFiles, Comparator.comparingLong(KeptFile::commit));
        return new FileMerger(run.lake.store(), run.topic, format, staging)
                .merge(latest(), firstFiles, !sameOrder, () -> {});
    }

    /** Nothing if no row is left. A view may have gained a column since, which rejects what it once kept. */
    Optional<FileMerger.Result> table(KeptFile damaged, List<MessageSource> sources) throws IOException {
        List<TopicDefinition> latestFirst = new ArrayList<>();
        for (int number = latest().number(); number > 0; number--) {
            latestFirst.add(run.lake.topics().read(run.topic, number));
        }
        boolean whole = sources.stream().allMatch(source -> source.gone().isEmpty());
        List<StagedFile> pieces = new ArrayList<>();
        List<TopicDefinition> definitions = format.definitionsOf(damaged, latestFirst);
        // A merged file may have rows of several, and an earlier one would lose the later rows' new columns.
        for (TopicDefinition definition :
                damaged.merged() ? definitions.stream().limit(1).toList() : definitions) {
            discard(pieces);
            try {
                for (MessageSource source : sources) {
                    build(definition, damaged, source, pieces);
                }
            } catch (RequiredViewException failed) {
                continue;
            }
            if (!whole
                    || pieces.stream()
                                    .mapToLong(piece -> piece.artifact().rows())
                                    .sum()
                            == damaged.rows()) {
                break;
            }
        }
        if (!damaged.merged() || pieces.isEmpty()) {
            return pieces.stream().findAny().map(file -> new FileMerger.Result(file, null));
        }
        staging.awaitFinished();
        // Sorted, since its rows cannot come in the order that the damaged file had.
        try (MergeWriter writer = format.merge(latest(), damaged, true, staging)) {
            for (StagedFile piece : pieces) {
                writer.append(
                        run.lake.store(), piece.stagedPath(), piece.artifact().bytes());
            }
            return Optional.of(new FileMerger.Result(writer.finish(), writer.sortBy()));
        } finally {
            discard(pieces);
        }
    }

    /** Adds the files of the damaged one's folder to the pieces. */
    private void build(TopicDefinition definition, KeptFile damaged, MessageSource source, List<StagedFile> pieces)
            throws IOException, RequiredViewException {
        int partition = source.range().partition();
        BatchReader batches = source.open();
        for (Batch batch = batches.next(); batch != null; ) {
            try (DerivedFiles files = format.start(definition, partition, staging)) {
                long first = batch.firstOffset();
                long next = first;
                for (; batch != null && (!damaged.merged() || next - first < PIECE_MESSAGES); batch = batches.next()) {
                    files.write(batch);
                    next = batch.nextOffset();
                }
                for (StagedFile file : files.finish(new SegmentRange(partition, first, next - 1))
                        .files()) {
                    if (Layout.folderOf(file.artifact().path()).equals(damaged.folder())) {
                        pieces.add(file);
                    } else {
                        staging.discard(file);
                    }
                }
            }
        }
    }

    private void discard(List<StagedFile> files) throws IOException {
        for (StagedFile file : files) {
            staging.discard(file);
        }
        files.clear();
    }

    private TopicDefinition latest() throws IOException {
        return run.lake.topics().latest(run.topic).orElseThrow();
    }
}

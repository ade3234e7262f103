package io.weir.upkeep.compaction;

import static java.util.Objects.requireNonNull;

import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.segment.MergeWriter;
import io.weir.lake.segment.SegmentMergeWriter;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.RangeReader;
import io.weir.lake.store.Sha256;
import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Stages one file with the rows of others. It checks each against its manifest first, so damage never passes into a sound-looking file. */
public final class FileMerger {
    /** Files are fetched whole and together up to this size. A larger one is read twice, a piece at a time. */
    private static final int FETCH_BYTES = 8 << 20;

    private final Store store;
    private final String topic;
    private final MergeWriter.Factory tables;
    private final Staging staging;

    public FileMerger(Store store, String topic, MergeWriter.Factory tables, Staging staging) {
        this.store = store;
        this.topic = topic;
        this.tables = tables;
        this.staging = staging;
    }

    /**
     * Throws {@link CorruptLakeException} for a file that is missing or not as it was committed.
     *
     * @param inputs of one folder, oldest first
     * @param definition read after them, so that it has all their columns
     */
    public Result merge(TopicDefinition definition, List<KeptFile> inputs, boolean mustSort, Progress progress)
            throws IOException {
        KeptFile first = inputs.get(0);
        try (MergeWriter writer = first.kind() == Artifact.Kind.SEGMENT
                ? new SegmentMergeWriter(first.range(), staging)
                : tables.merge(definition, first, mustSort, staging)) {
            for (int next = 0; next < inputs.size(); ) {
                progress.check();
                List<RangeReader> sources = fetch(inputs.subList(next, inputs.size()));
                for (RangeReader source : sources) {
                    append(writer, source, inputs.get(next++));
                }
            }
            StagedFile file = writer.finish();
            long rows = inputs.stream().mapToLong(KeptFile::rows).sum();
            if (file.artifact().rows() != rows) {
                staging.discard(file);
                throw new IllegalStateException("a merge read " + rows + " rows, and wrote "
                        + file.artifact().rows());
            }
            return new Result(file, writer.sortBy());
        }
    }

    /** The first file, and as many after it as fit. */
    private List<RangeReader> fetch(List<KeptFile> files) throws IOException {
        List<String> paths = new ArrayList<>();
        long bytes = 0;
        for (KeptFile file : files) {
            bytes += file.bytes();
            if (bytes > FETCH_BYTES) {
                break;
            }
            paths.add(file.lakePath(topic));
        }
        try {
            return paths.isEmpty()
                    ? List.of(store)
                    : store.readAll(paths).stream().map(RangeReader::of).toList();
        } catch (NoSuchFileException one) {
            // One at a time, to tell which.
            return Collections.nCopies(paths.size(), store);
        }
    }

    private void append(MergeWriter writer, RangeReader source, KeptFile file) throws IOException {
        String path = file.lakePath(topic);
        try {
            Sha256.check(source, path, file.bytes(), requireNonNull(file.sha256()));
        } catch (NoSuchFileException | EOFException e) {
            throw new CorruptLakeException(path, Fault.of(path, e).problem());
        }
        long rows = writer.append(source, path, file.bytes());
        if (rows != file.rows()) {
            throw new CorruptLakeException(
                    path, "has " + rows + " rows, and commit " + file.commit() + " gives " + file.rows());
        }
    }

    /** Ends the work by throwing. */
    public interface Progress {
        void check() throws IOException;
    }

    /** A merged file that is not yet committed. */
    public record Result(StagedFile file, @Nullable List<String> sortBy) {
        /** How a manifest lists it, in the place of these files. */
        public MergedFile replacing(List<KeptFile> old, List<SegmentRange> offsets) {
            Artifact artifact = file.artifact();
            return new MergedFile(
                    artifact.kind(),
                    artifact.view(),
                    artifact.version(),
                    artifact.path(),
                    artifact.rows(),
                    artifact.bytes(),
                    artifact.sha256(),
                    old.stream().map(KeptFile::path).toList(),
                    offsets,
                    Collections.min(old.stream().map(KeptFile::ingestedFrom).toList()),
                    Collections.max(old.stream().map(KeptFile::ingestedUntil).toList()),
                    1 + old.stream().mapToInt(KeptFile::generation).max().orElseThrow(),
                    sortBy);
        }
    }
}

package io.weir.upkeep.erasure;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.decision.DecisionBuilder;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.Fault;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.RowSelection;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.message.Blank;
import io.weir.lake.message.Frames;
import io.weir.lake.segment.BlockCompressor;
import io.weir.lake.segment.RowRemover;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.segment.SegmentWriter;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Sha256;
import io.weir.upkeep.compaction.FileMerger;
import io.weir.upkeep.compaction.Rewrite;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Takes some messages out of a topic's committed files. It keeps no state that matters: the files say what is left to do. */
public final class FileEraser {
    private static final int FILES_PER_COMMIT = 200;
    private static final long BYTES_PER_COMMIT = 256 << 20;
    /** Segments go last, so that until then a repair can still make the same rows from them. */
    private static final Comparator<KeptFile> TABLES_FIRST = Comparator.comparing(
                    (KeptFile file) -> file.kind() == Artifact.Kind.SEGMENT)
            .thenComparing(file -> file.kind() == Artifact.Kind.RAW)
            .thenComparing(KeptFile::live);

    private final Lake lake;
    private final String topic;
    private final AmendmentCommitter amendments;
    private final RowRemover tables;
    private final RowSelection messages;
    /** No path is ever given to another file. */
    private final Set<String> clean = new HashSet<>();

    public FileEraser(Lake lake, AmendmentCommitter amendments, RowRemover tables, RowSet messages) {
        this.lake = lake;
        this.topic = amendments.topic();
        this.amendments = amendments;
        this.tables = tables;
        this.messages = new RowSelection(messages, true);
    }

    /** The files of one commit that hold any of the messages, with how many rows of them. */
    Map<KeptFile, Long> holders(FileMerger.Progress progress) throws IOException {
        Map<KeptFile, Long> found = new HashMap<>();
        for (KeptFile file : amendments
                .inventory()
                .list(files -> files.kind() != Artifact.Kind.SUPERSEDED && messages.overlaps(files.offsets()))) {
            progress.check();
            try {
                long rows = clean.contains(file.path()) ? 0 : count(file);
                if (rows > 0) {
                    found.put(file, rows);
                } else {
                    clean.add(file.path());
                }
            } catch (NoSuchFileException | EOFException | CorruptLakeException e) {
                throwIfKept(file, e);
                return holders(progress);
            }
        }
        return found;
    }

    private long count(KeptFile file) throws IOException {
        if (file.kind() != Artifact.Kind.SEGMENT) {
            return tables.count(lake.store(), topic, file, messages);
        }
        SegmentReader reader = new SegmentReader(lake.store(), file.lakePath(topic));
        long count = 0;
        for (int block = 0; block < reader.blockCount(); block++) {
            if (messages.overlaps(List.of(reader.rangeOf(block)))) {
                for (Frames frames = reader.read(block).frames(); frames.nextKept(); ) {
                    count += messages.contains(file.range().partition(), frames.offset(), 0) ? 1 : 0;
                }
            }
        }
        return count;
    }

    private void throwIfKept(KeptFile file, IOException failure) throws IOException {
        if (!amendments.inventory().find(List.of(file.path())).isEmpty()) {
            Fault fault = Fault.of(file.lakePath(topic), failure);
            amendments.report(fault);
            throw new CorruptLakeException(fault.path(), fault.problem() + "; run weir repair");
        }
    }

    /**
     * Returns once no file holds them, and none that does can still be committed. A merge commits only if its inputs are live, so the
     * rewrites stop it. A backfill has no such check, so a decision voids all that upkeep has staged until then.
     *
     * @param afterCommit any later commit of an erasure is of this one
     */
    public void erase(long afterCommit, FileMerger.Progress progress) throws IOException {
        rewriteAll(afterCommit, progress);
        amendments.commit(last -> Optional.of(Amendment.of(DecisionBuilder::endErasure)));
        rewriteAll(afterCommit, progress);
    }

    private void rewriteAll(long afterCommit, FileMerger.Progress progress) throws IOException {
        for (Set<KeptFile> files = holders(progress).keySet();
                !files.isEmpty();
                files = holders(progress).keySet()) {
            Staging staging = amendments.staging();
            List<Rewrite> pending = new ArrayList<>();
            for (KeptFile file : files.stream()
                    .sorted(TABLES_FIRST.thenComparing(KeptFile.OLDEST_FIRST))
                    .toList()) {
                progress.check();
                if (!pending.isEmpty() && (pending.get(0).old().live() != file.live() || isEnough(pending))) {
                    commit(pending, staging, afterCommit);
                }
                try {
                    pending.add(rewrite(file, staging));
                } catch (NoSuchFileException | EOFException | CorruptLakeException e) {
                    throwIfKept(file, e);
                }
            }
            commit(pending, staging, afterCommit);
        }
    }

    private static boolean isEnough(List<Rewrite> pending) {
        return pending.size() >= FILES_PER_COMMIT
                || pending.stream().mapToLong(rewrite -> rewrite.old().bytes()).sum() >= BYTES_PER_COMMIT;
    }

    private Rewrite rewrite(KeptFile file, Staging staging) throws IOException {
        if (file.kind().isDerived() || (file.merged() && !file.live())) {
            // Another file has its rows.
            return new Rewrite(file, null, 0);
        }
        if (file.kind() == Artifact.Kind.SEGMENT) {
            return rewriteSegment(file, staging);
        }
        Sha256.check(lake.store(), file.lakePath(topic), file.bytes(), requireNonNull(file.sha256()));
        StagedFile staged =
                tables.without(lake.store(), lake.topics().latest(topic).orElseThrow(), file, messages, staging);
        return new Rewrite(file, new FileMerger.Result(staged, file.sortBy()), 0);
    }

    private Rewrite rewriteSegment(KeptFile file, Staging staging) throws IOException {
        SegmentRange range = file.range();
        try (SegmentWriter writer = new SegmentWriter(
                staging.create(),
                new BlockCompressor(() -> Integer.MAX_VALUE),
                range.partition(),
                range.firstOffset())) {
            BatchReader batches = new SegmentReader(lake.store(), file.lakePath(topic)).messages();
            for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
                writer.write(Blank.erase(batch, offset -> messages.contains(range.partition(), offset, 0)));
            }
            return new Rewrite(file, new FileMerger.Result(writer.finish(), null), writer.blanks());
        }
    }

    private void commit(List<Rewrite> pending, Staging staging, long afterCommit) throws IOException {
        staging.awaitFinished();
        amendments.commit(last -> {
            boolean counted = amendments.inventory(last).totals().erasedAt() > afterCommit;
            return Rewrite.ofAll(pending, amendments, last, staging, (old, moves) -> {})
                    .map(amendment ->
                            amendment.erasing(counted ? 0 : messages.rows().size()));
        });

        pending.clear();
    }
}

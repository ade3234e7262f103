package io.weir.upkeep.backfill;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.chain.Chain;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.ReplacedException;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.Coverage;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.Rewrites;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RawMessages;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.SegmentReader;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.lake.store.Store;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Builds a view for the kept segments that lack it, oldest first and one at a time. One thread runs it, once.
 *
 * <p>It keeps no state of its own: the manifests say what is left. Its files leave staging only by a decision, which it
 * makes only for segments that lack the view as of the decision before. So no crash, and no other backfill, can make a
 * row appear twice.
 */
public final class Backfill {
    private static final int SEGMENTS_PER_COMMIT = 200;
    private static final int FILES_PER_COMMIT = 2000;

    private final Store store;
    private final String topic;
    private final Chain<Manifest> manifests;
    private final AmendmentCommitter amendments;
    private final BackfillJob job;
    private final Listener listener;
    private final Staging staging;
    private final Coverage coverage;
    private final List<Built> pending = new ArrayList<>();
    private Rewrites rewrites = new Rewrites();
    private long total;
    private long read;
    private long committed;
    private long failed;
    private @Nullable String firstFailure;

    public Backfill(Lake lake, AmendmentCommitter amendments, BackfillJob job, Listener listener) {
        this.store = lake.store();
        this.topic = amendments.topic();
        this.manifests = lake.manifests(topic);
        this.amendments = amendments;
        this.job = job;
        this.listener = listener;
        this.staging = amendments.staging();
        this.coverage = new Coverage(manifests);
    }

    /** Returns when all that could be built is committed. A segment that the view fails on stays a gap. */
    public Result run() throws IOException {
        Decision start = amendments.last();
        rewrites = Rewrites.read(manifests, start.rewrites());
        long last = start.commit();
        OffsetSet wanted = coverage.advanceTo(last).fillableGaps(job.view(), job.version());
        total = wanted.size();
        report();
        try {
            for (long commit = 1; commit <= last && read < total; commit++) {
                for (Manifest.Segment segment : manifests.read(commit).segments()) {
                    if (wanted.contains(segment.range())) {
                        fill(segment);
                    }
                }
            }
            commit();
        } finally {
            discard(pending);
        }
        long gaps = coverage.gaps(job.view(), job.version()).size();
        long fillable = coverage.fillableGaps(job.view(), job.version()).size();
        return new Result(new Progress(total, read, committed), failed, firstFailure, gaps - fillable);
    }

    private void fill(Manifest.Segment segment) throws IOException {
        SegmentRange range = segment.range();
        long before = read;
        String problem = null;
        for (Source source : Source.values()) {
            if (!source.holds(coverage, range) || coverage.has(job.view(), job.version(), range)) {
                continue;
            }
            try {
                read = before;
                problem = build(range, open(source, segment));
                break;
            } catch (NoSuchFileException | EOFException | CorruptLakeException unreadable) {
                // It is no fault if retention has taken the file meanwhile.
                if (source.holds(coverage.advanceTo(amendments.last().commit()), range)) {
                    problem = FailureText.of(unreadable);
                }
            }
        }
        read = before + range.messages();
        if (problem != null) {
            failed += range.messages();
            firstFailure = firstFailure == null ? problem : firstFailure;
        }
        if (isCommitDue()) {
            commit();
        }
        report();
    }

    /** Returns why the view failed, if it did. */
    private @Nullable String build(SegmentRange range, BatchReader batches) throws IOException {
        try (DerivedFiles files = job.writers().start(job.definition(), range.partition(), staging)) {
            long next = range.firstOffset();
            long blanks = 0;
            for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
                checkOffset(range, batch.firstOffset(), next);
                files.write(batch);
                next = batch.nextOffset();
                blanks += batch.blanks();
                read += batch.count();
                report();
            }
            checkOffset(range, next, range.lastOffset() + 1);
            DerivedFiles.Result result = files.finish(range);
            ViewCounts.Failure failure =
                    requireNonNull(result.views().get(job.view())).failure();
            if (failure != null) {
                return describe(range, failure.offset(), failure.cause());
            }
            pending.add(new Built(range, result, blanks));
            return null;
        } catch (RequiredViewException failure) {
            return describe(range, failure.offset(), FailureText.of(failure));
        }
    }

    private void checkOffset(SegmentRange range, long found, long expected) throws CorruptLakeException {
        if (found != expected) {
            throw new CorruptLakeException(
                    Layout.topic(topic), "the file of " + range.describe() + " breaks off at offset " + expected);
        }
    }

    private static String describe(SegmentRange range, long offset, String cause) {
        return "partition " + range.partition() + ", offset " + offset + ": " + cause;
    }

    private BatchReader open(Source source, Manifest.Segment segment) throws IOException {
        if (source == Source.SEGMENT) {
            return new SegmentReader(store, rewrites.segmentPath(topic, segment)).messages();
        }
        List<Artifact> files = rewrites.rawFiles(segment);
        if (files.isEmpty()) {
            throw new CorruptLakeException(
                    Layout.topic(topic),
                    "has lost raw Parquet of " + segment.range().describe());
        }
        return RawMessages.open(store, topic, segment.range(), files, job.raw());
    }

    private boolean isCommitDue() {
        return pending.size() >= SEGMENTS_PER_COMMIT
                || pending.stream().mapToLong(built -> built.range().messages()).sum() >= job.messagesPerCommit()
                || pending.stream()
                                .mapToInt(built -> built.result().files().size())
                                .sum()
                        >= FILES_PER_COMMIT;
    }

    private void commit() throws IOException {
        staging.awaitFinished();
        // From here on a decision may name these files, even if its write seems to fail.
        List<Built> proposed = new ArrayList<>(pending);
        pending.clear();
        try {
            amendments.commit(last -> withoutRepeats(proposed, last));
        } catch (ReplacedException e) {
            discard(proposed);
            throw e;
        }
        committed +=
                proposed.stream().mapToLong(built -> built.range().messages()).sum();
        coverage.advanceTo(amendments.last().commit());
    }

    private Optional<Amendment> withoutRepeats(List<Built> proposed, Decision last) throws IOException {
        coverage.advanceTo(last.commit());
        List<Built> repeats = proposed.stream()
                .filter(built -> coverage.has(job.view(), job.version(), built.range()))
                .toList();
        discard(repeats);
        proposed.removeAll(repeats);

        List<Manifest.Segment> segments = new ArrayList<>();
        Map<String, String> moves = new TreeMap<>();
        for (Built built : proposed) {
            segments.add(built.segment());
            for (StagedFile file : built.result().files()) {
                moves.put(
                        file.stagedPath(),
                        Layout.topic(topic) + "/" + file.artifact().path());
            }
        }
        return segments.isEmpty()
                ? Optional.empty()
                : Optional.of(new Amendment(segments, moves, List.of(), next -> {}));
    }

    private void discard(List<Built> unwanted) throws IOException {
        for (Built built : unwanted) {
            for (StagedFile file : built.result().files()) {
                staging.discard(file);
            }
        }
    }

    private void report() throws IOException {
        listener.progressed(new Progress(total, read, committed));
    }

    /** Hears of each step, and ends the backfill by throwing. */
    public interface Listener {
        void progressed(Progress progress) throws IOException;
    }

    /**
     * Counts of messages.
     *
     * @param total those that were kept and lacked the view at the start
     */
    public record Progress(long total, long read, long committed) {}

    /**
     * How a backfill ended.
     *
     * @param failed the messages of the segments that the view failed on, or that could not be read
     * @param gone the messages that lack the view, and are no longer kept
     */
    public record Result(
            Progress progress, long failed, @Nullable String firstFailure, long gone) {}

    private enum Source {
        SEGMENT,
        RAW;

        boolean holds(Coverage coverage, SegmentRange range) {
            return this == SEGMENT ? coverage.isInSegments(range) : coverage.isInRaw(range);
        }
    }

    private record Built(SegmentRange range, DerivedFiles.Result result, long blanks) {
        Manifest.Segment segment() {
            return new Manifest.Segment(
                    range, result.files().stream().map(StagedFile::artifact).toList(), result.views(), blanks);
        }
    }
}

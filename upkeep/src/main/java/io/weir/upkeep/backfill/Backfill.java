package io.weir.upkeep.backfill;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.commit.Amendment;
import io.weir.lake.commit.AmendmentCommitter;
import io.weir.lake.commit.ReplacedException;
import io.weir.lake.decision.Decision;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.error.FailureText;
import io.weir.lake.history.KeptMessages;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.inventory.ViewTotals;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.Batch;
import io.weir.lake.message.BatchReader;
import io.weir.lake.segment.DerivedFiles;
import io.weir.lake.segment.RequiredViewException;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Builds a view for the kept messages that lack it, oldest first: a first segment at a time, and a merged one in pieces. One
 * thread runs it, once.
 *
 * <p>It keeps no state of its own: the inventory says what is left. Its files leave staging only by a decision, which it
 * makes only for offsets that lack the view as of the decision before. So no crash, and no other backfill, can make a
 * row appear twice.
 */
public final class Backfill {
    private static final int SEGMENTS_PER_COMMIT = 200;
    private static final int FILES_PER_COMMIT = 2000;
    private static final int SOURCES_AT_ONCE = 200;
    /** A piece that the view fails on is halved so often, since it may hold what were many segments. */
    private static final int HALVINGS = 8;

    private final Lake lake;
    private final String topic;
    private final AmendmentCommitter amendments;
    private final BackfillJob job;
    private final Listener listener;
    private final Staging staging;
    private final List<Built> pending = new ArrayList<>();
    private OffsetSet left = new OffsetSet();
    private long total;
    private long committed;
    private long failed;
    private @Nullable String firstFailure;

    public Backfill(Lake lake, AmendmentCommitter amendments, BackfillJob job, Listener listener) throws IOException {
        this.lake = lake;
        this.topic = amendments.topic();
        this.amendments = amendments;
        this.job = job;
        this.listener = listener;
        amendments.last();
        this.staging = amendments.staging();
    }

    /** Returns when all that could be built is committed. What the view fails on stays a gap. */
    public Result run() throws IOException {
        return run(partition -> true);
    }

    /** The same for some of the partitions. */
    Result run(IntPredicate partitions) throws IOException {
        left = OffsetSet.of(amendments.inventory().fillable(job.view(), job.version()).runs().stream()
                .filter(range -> partitions.test(range.partition()))
                .toList());
        total = left.size();
        report(0);
        try {
            while (fillOldest()) {
                commit();
            }
        } finally {
            discard(pending);
        }
        Inventory end = amendments.inventory();
        long gone = end.totals().gaps(job.view(), job.version()).size()
                - end.fillable(job.view(), job.version()).size();
        return new Result(new Progress(total, total, committed), failed, firstFailure, gone);
    }

    /** Returns false if nothing was left. The files only say where to cut, since each may be merged before its turn. */
    private boolean fillOldest() throws IOException {
        Inventory inventory = amendments.inventory();
        left = OffsetSet.of(inventory.fillable(job.view(), job.version()).within(left.runs()));
        OffsetSet onlyRaw = OffsetSet.of(left.runs()).removeAll(inventory.inSegments());
        OffsetSet wanted = onlyRaw.size() > 0 ? onlyRaw : left;
        String table = onlyRaw.size() > 0 ? Layout.RAW : Layout.SEGMENTS;
        List<KeptFile> sources =
                inventory.oldest(files -> files.liveIn(table) && wanted.overlapsAny(files.offsets()), SOURCES_AT_ONCE);
        for (KeptFile source : sources) {
            for (SegmentRange range : left.within(wanted.within(source.offsets()))) {
                fill(range, source.merged());
            }
        }
        return !sources.isEmpty();
    }

    private void fill(SegmentRange range, boolean inPieces) throws IOException {
        long messages = inPieces ? job.messagesPerCommit() : Long.MAX_VALUE;
        long smallest = inPieces ? Math.max(1, Math.min(messages, range.messages()) >> HALVINGS) : Long.MAX_VALUE;
        for (long first = range.firstOffset(); first <= range.lastOffset(); ) {
            SegmentRange piece = new SegmentRange(
                    range.partition(), first, first + Math.min(messages - 1, range.lastOffset() - first));
            Attempt attempt = attempt(piece, inPieces);
            if (attempt.problem() != null && attempt.range().messages() > smallest) {
                messages = attempt.range().messages() / 2;
                continue;
            }
            if (attempt.problem() != null) {
                failed += attempt.range().messages();
                firstFailure = firstFailure == null ? attempt.problem() : firstFailure;
                if (attempt.failure() != null) {
                    commitFailure(attempt.range(), attempt.failure());
                }
            } else if (messages < job.messagesPerCommit()) {
                messages *= 2;
            }
            left.remove(attempt.range());
            first = attempt.range().lastOffset() + 1;
            if (isCommitDue()) {
                commit();
            }
            report(0);
        }
    }

    /** From segments, or else from raw Parquet. */
    private Attempt attempt(SegmentRange range, boolean mayEndEarly) throws IOException {
        Inventory inventory = lake.inventory(topic).atLeast(0);
        String problem = null;
        for (String table : KeptMessages.TABLES) {
            List<KeptFile> files = KeptMessages.files(inventory, table, range);
            if (files.isEmpty()) {
                continue;
            }
            try {
                return build(range, new KeptMessages(lake.store(), topic, job.raw()).open(files, range), mayEndEarly);
            } catch (NoSuchFileException | EOFException | CorruptLakeException unreadable) {
                // It is no fault if a merge or retention has taken the file meanwhile.
                if (!amendments.inventory().stillHas(files)) {
                    return attempt(range, mayEndEarly);
                }
                problem = FailureText.of(unreadable);
            }
        }
        return new Attempt(range, problem, null);
    }

    private Attempt build(SegmentRange wanted, BatchReader batches, boolean mayEndEarly) throws IOException {
        try (DerivedFiles files = job.writers().start(job.definition(), wanted.partition(), staging)) {
            long next = wanted.firstOffset();
            long blanks = 0;
            long untilMicros = Long.MAX_VALUE;
            long lastMicros = 0;
            while (next <= wanted.lastOffset()) {
                Batch whole = batches.next();
                if (whole == null || whole.firstOffset() != next) {
                    throw new CorruptLakeException(
                            Layout.topic(topic), "the file of " + wanted.describe() + " breaks off at offset " + next);
                }
                if (mayEndEarly && next == wanted.firstOffset()) {
                    untilMicros = whole.ingestedAtMicros(next) + 1 + TimeUnit.MICROSECONDS.convert(job.span());
                }
                Batch batch = whole.before(whole.firstAt(untilMicros));
                if (batch.count() > 0) {
                    files.write(batch);
                    next = batch.nextOffset();
                    blanks += batch.blanks();
                    lastMicros = batch.ingestedAtMicros(next - 1);
                    report(next - wanted.firstOffset());
                }
                if (batch.count() < whole.count()) {
                    break;
                }
            }
            SegmentRange range = new SegmentRange(wanted.partition(), wanted.firstOffset(), next - 1);
            DerivedFiles.Result result = files.finish(range);
            ViewCounts.Failure failure =
                    requireNonNull(result.views().get(job.view())).failure();
            if (failure != null) {
                return Attempt.failed(range, failure);
            }
            pending.add(new Built(range, result, blanks, Instant.EPOCH.plus(lastMicros, ChronoUnit.MICROS)));
            return new Attempt(range, null, null);
        } catch (RequiredViewException failure) {
            return Attempt.failed(wanted, new ViewCounts.Failure(failure.offset(), failure.storable()));
        }
    }

    /** Else the failure would be forgotten once the messages expire, and the view would seem complete. */
    private void commitFailure(SegmentRange range, ViewCounts.Failure failure) throws IOException {
        ViewCounts counts = new ViewCounts(job.version(), 0, 0, 0, range.messages(), null, failure);
        Manifest.Segment segment = new Manifest.Segment(range, List.of(), Map.of(job.view(), counts), 0);
        amendments.commit(last -> {
            ViewTotals known = amendments.inventory(last).totals().view(job.view(), job.version());
            return OffsetSet.of(known.built()).overlaps(range)
                            || OffsetSet.of(known.failed()).contains(range)
                    ? Optional.empty()
                    : Optional.of(Amendment.adding(List.of(segment), List.of(), Map.of()));
        });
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
    }

    private Optional<Amendment> withoutRepeats(List<Built> proposed, Decision last) throws IOException {
        OffsetSet done = OffsetSet.of(amendments
                .inventory(last)
                .totals()
                .view(job.view(), job.version())
                .built());
        List<Built> repeats =
                proposed.stream().filter(built -> done.overlaps(built.range())).toList();
        discard(repeats);
        proposed.removeAll(repeats);
        // Another backfill may have cut its pieces elsewhere.
        repeats.forEach(built -> left.addAll(
                OffsetSet.of(List.of(built.range())).removeAll(done.runs()).runs()));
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
        return segments.isEmpty() ? Optional.empty() : Optional.of(Amendment.adding(segments, List.of(), moves));
    }

    private void discard(List<Built> unwanted) throws IOException {
        for (Built built : unwanted) {
            for (StagedFile file : built.result().files()) {
                staging.discard(file);
            }
        }
    }

    private void report(long underWay) throws IOException {
        listener.progressed(new Progress(total, total - left.size() + underWay, committed));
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

    /** The offsets that one try has dealt with, and why they stay a gap, if that is a failure. */
    private record Attempt(SegmentRange range, @Nullable String problem, ViewCounts.@Nullable Failure failure) {
        static Attempt failed(SegmentRange range, ViewCounts.Failure failure) {
            return new Attempt(
                    range,
                    "partition " + range.partition() + ", offset " + failure.offset() + ": " + failure.cause(),
                    failure);
        }
    }

    private record Built(SegmentRange range, DerivedFiles.Result result, long blanks, Instant ingestedUntil) {
        Manifest.Segment segment() {
            return new Manifest.Segment(
                            range,
                            result.files().stream().map(StagedFile::artifact).toList(),
                            result.views(),
                            blanks)
                    .withIngestedUntil(ingestedUntil);
        }
    }
}

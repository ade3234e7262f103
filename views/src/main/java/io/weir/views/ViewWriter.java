package io.weir.views;

import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.manifest.ViewCounts;
import io.weir.lake.message.Frames;
import io.weir.lake.segment.StagedFile;
import io.weir.lake.segment.Staging;
import io.weir.views.extract.ViewRows;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.MismatchException;
import io.weir.views.parquet.TableWriter;
import io.weir.views.parquet.WriteMemory;
import io.weir.views.spec.FailurePolicy;
import io.weir.views.spec.ViewSpec;
import io.weir.views.text.CsvWriter;
import io.weir.views.type.EventTime;
import io.weir.views.type.Field;
import io.weir.views.type.Table;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.RowVector;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Writes one view's rows and rejects for one segment, and throws {@link ViewFailure} if it passes a limit. */
final class ViewWriter implements Closeable {
    /** Few enough for the rows to stay in the processor's cache, and enough to hand them over in long runs. */
    private static final int ROWS_PER_HANDOVER = 512;

    private static final int PAYLOAD_BYTES_PER_HANDOVER = 256 << 10;

    /** Roughly what a folder's file holds when all its rows are written out. */
    private static final int BYTES_PER_FOLDER = 4 << 10;

    /** Reading the clock costs a tenth of a plain row. Such rows take about equally long, so a sample is timed. */
    private static final int PLAIN_MESSAGES_PER_TIMING = 16;

    /** A sample that took longer met a pause of the JVM, which must count only once. */
    private static final long LONGEST_TYPICAL_NANOS = 1_000_000;

    private final ViewSpec view;
    private final FailurePolicy policy;
    private final int partition;
    private final Staging staging;
    private final ViewRows rows;
    private final int offsetColumn;
    private final int messagesPerTiming;
    private final TableWriter table;
    private final TableWriter rejects;
    private final @Nullable CsvWriter csv;
    private final Runnable watchdog = this::checkTime;
    private final Map<String, Long> nulled = new TreeMap<>();
    private long kept;

    private long rejected;
    private long late;
    private long offset;
    private long pendingPayloadBytes;
    private long nanosLeft;
    private long startedAt;
    private int untimed;

    ViewWriter(ViewSpec view, ViewRows rows, int partition, Staging staging, WriteMemory memory) {
        this.view = view;
        this.policy = view.policy();
        this.partition = partition;
        this.staging = staging;
        this.rows = rows;
        boolean plain = view.explode() == null
                && view.parse() == null
                && view.where() == null
                && view.columns().stream().allMatch(column -> column.expr() == null);
        this.messagesPerTiming = plain ? PLAIN_MESSAGES_PER_TIMING : 1;
        this.nanosLeft = TimeUnit.MILLISECONDS.toNanos(policy.maxTimeMillis());
        List<Field> columns = rows.table().columns();
        this.offsetColumn = columns.indexOf(Table.OFFSET);
        String name = view.name();
        int version = view.version();
        this.table = new TableWriter(
                columns, Artifact.Kind.VIEW, name, version, Layout.viewFolder(name, version), staging, memory);
        this.csv = view.csv() == null ? null : new CsvWriter(rows.table(), view.csv(), staging);
        this.rejects = new TableWriter(
                Table.REJECTS,
                Artifact.Kind.REJECTS,
                name,
                version,
                Layout.rejectsFolder(name, version),
                staging,
                memory);
    }

    /** Takes the message that the index has just read. Only the making of rows is timed: a slow store is no view's fault. */
    void add(JsonIndex jsonIndex, Frames message) throws IOException {
        offset = message.offset();
        boolean timed = ++untimed == messagesPerTiming;
        if (timed) {
            untimed = 0;
            startedAt = System.nanoTime();
        }
        MismatchException mismatch = null;
        try {
            if (rows.add(jsonIndex, partition, message, watchdog)) {
                kept++;
            }
        } catch (MismatchException e) {
            mismatch = e;
        }
        if (timed) {
            checkTime();
        }
        pendingPayloadBytes += rows.documentBytes();
        if (mismatch != null) {
            reject(message, mismatch);
            handOver(false);
        } else if (rows.rows().size() >= ROWS_PER_HANDOVER || pendingPayloadBytes >= PAYLOAD_BYTES_PER_HANDOVER) {
            handOver(true);
        }
    }

    void reject(Frames message, MismatchException why) throws IOException {
        if (policy.failOnError()) {
            throw new ViewFailure(
                    message.offset(),
                    failure(why.field(), why.reason()),
                    failure(why.column(), MismatchException.withoutValues(why.reason())));
        }
        RowVector reject = new RowVector(Table.REJECTS);
        MessageRows.addReject(reject, partition, message, why);
        rejects.add("", reject, 0, 1);
        rejected++;
    }

    private static String failure(String field, String reason) {
        return (field.isEmpty() ? "" : "column " + field + ": ") + reason + " (on_error: fail)";
    }

    void endBatch() throws IOException {
        handOver(true);
        rows.nulled().forEach((column, count) -> nulled.merge(column, count, Long::sum));
    }

    /** What a rejected message took is not held against the view, or one message could fail it. */
    private void handOver(boolean judged) throws IOException {
        RowVector vector = rows.rows();
        for (int from = 0, to = 0; from < vector.size(); from = to) {
            String folder = rows.folder(from);
            while (to < vector.size() && rows.folder(to).equals(folder)) {
                to++;
            }
            table.add(folder, vector, from, to);
            if (table.folderCount() > policy.maxPartitions()) {
                throw new ViewFailure(
                        ((LongVector) vector.field(offsetColumn)).get(from),
                        "its rows fall into more than " + policy.maxPartitions()
                                + " partitions (limits.max_partitions)");
            }
        }
        long needed = (judged ? rows.heapBytes() : 0) + (long) table.folderCount() * BYTES_PER_FOLDER;
        if (needed > policy.maxMemoryBytes()) {
            throw new ViewFailure(
                    offset, "it needs more than " + policy.maxMemoryBytes() + " bytes of memory (limits.max_memory)");
        }
        if (needed + table.heapBytes() + rejects.heapBytes() > policy.maxMemoryBytes()) {
            table.flush();
            rejects.flush();
        }
        if (csv != null) {
            csv.add(vector);
        }
        if (view.eventTime() != null) {
            countLate(view.eventTime(), vector);
        }
        rows.clear();
        pendingPayloadBytes = 0;
    }

    private void countLate(EventTime eventTime, RowVector vector) {
        List<String> names = rows.table().columns().stream().map(Field::name).toList();
        LongVector happened = (LongVector) vector.field(names.indexOf(eventTime.column()));
        LongVector ingested = (LongVector) vector.field(names.indexOf(Table.INGESTED_AT.name()));
        long lateness = TimeUnit.MILLISECONDS.toMicros(eventTime.latenessMillis());
        for (int row = 0; row < vector.size(); row++) {
            late += !happened.isNull(row) && happened.get(row) < ingested.get(row) - lateness ? 1 : 0;
        }
    }

    private void checkTime() {
        long now = System.nanoTime();
        long taken = now - startedAt;
        nanosLeft -= taken + (messagesPerTiming - 1) * Math.min(taken, LONGEST_TYPICAL_NANOS);
        startedAt = now;
        if (nanosLeft < 0) {
            throw new ViewFailure(offset, "it took more than " + policy.maxTimeMillis() + " ms (limits.max_time)");
        }
    }

    List<StagedFile> finish(SegmentRange range) throws IOException {
        List<StagedFile> files = new ArrayList<>(table.finish(range));
        try {
            files.addAll(rejects.finish(range));
            if (csv != null) {
                files.addAll(csv.finish(range));
            }
            return files;
        } catch (IOException | RuntimeException e) {
            for (StagedFile file : files) {
                staging.discard(file);
            }
            throw e;
        }
    }

    /** What is neither kept nor rejected is filtered, as blanks are. */
    ViewCounts counts(long messages) {
        return new ViewCounts(
                view.version(),
                kept,
                messages - kept - rejected,
                rejected,
                0,
                nulled.isEmpty() ? null : nulled,
                null,
                view.eventTime() == null ? null : late);
    }

    @Override
    public void close() throws IOException {
        try (rejects;
                csv) {
            table.close();
        }
    }
}

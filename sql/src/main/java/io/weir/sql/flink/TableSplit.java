package io.weir.sql.flink;

import io.weir.lake.history.LogSlice;
import io.weir.lake.inventory.KeptFile;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.RowSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.views.unique.UniqueTable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.util.CheckpointedPosition;
import org.apache.flink.core.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one folder has of some offsets, less those that a reader has already given, and the file that had them when the
 * split was made. If that file has been merged away, the offsets find the same rows in its successor. The id is the file's path
 * from the topic's folder, so a query's state still fits a lake that was moved.
 */
final class TableSplit extends FileSourceSplit {
    private static final long serialVersionUID = 1;

    private final Rows rows;

    TableSplit(String id, long bytes, Rows rows, long rowsDone) {
        super(
                id,
                new Path(rows.path()),
                0,
                bytes,
                0,
                bytes,
                new String[0],
                rowsDone == 0 ? null : new CheckpointedPosition(CheckpointedPosition.NO_OFFSET, rowsDone));
        this.rows = rows;
    }

    /** @param offsets all the file's, or some */
    static TableSplit of(KeptFile file, List<SegmentRange> offsets, long commit) {
        boolean whole = offsets.equals(file.offsets());
        Rows rows =
                new Rows(file.path(), offsets, whole, file.merged() ? file.sortBy() : List.of(), null, commit, null);
        // A reader may hold two splits of one file.
        return new TableSplit(whole ? file.path() : file.path() + "#" + UUID.randomUUID(), file.bytes(), rows, 0);
    }

    /** The rows that a keyed table has of one file of its view. */
    static TableSplit of(UniqueTable.Part part, RowSet superseded, long commit) {
        KeptFile source = part.source();
        Superseded left = superseded.isEmpty()
                ? null
                : new Superseded(superseded.encode(), source.folder(), part.superseded() > 0);
        Rows rows = new Rows(
                part.file().path(),
                source.offsets(),
                true,
                source.merged() ? source.sortBy() : List.of(),
                null,
                commit,
                left);
        return new TableSplit(part.file().path(), part.file().bytes(), rows, 0);
    }

    /** The same rows, among which a keyed table leaves these out. */
    TableSplit with(RowSet superseded) {
        Superseded left =
                superseded.isEmpty() ? null : new Superseded(superseded.encode(), Layout.folderOf(rows.path()), true);
        return new TableSplit(
                splitId(),
                fileSize(),
                new Rows(rows.path(), rows.offsets(), rows.whole(), rows.sortBy(), null, rows.commit(), left),
                0);
    }

    /** The rows that a commit will make of these messages, under this definition of the topic. */
    static TableSplit of(LogSlice messages, int definition, long commit) {
        return new TableSplit(
                "log#" + UUID.randomUUID(),
                0,
                new Rows("log", messages.offsets(), false, null, new Uncommitted(messages, definition), commit, null),
                0);
    }

    static TableSplit ofFirstFile(String path, long bytes, long rowsDone) {
        return new TableSplit(
                path,
                bytes,
                new Rows(path, SegmentRange.ofPath(path).stream().toList(), true, List.of(), null, null, null),
                rowsDone);
    }

    Rows rows() {
        return rows;
    }

    long rowsDone() {
        return getReaderPosition()
                .map(CheckpointedPosition::getRecordsAfterOffset)
                .orElse(0L);
    }

    @Override
    public TableSplit updateWithCheckpointedPosition(@Nullable CheckpointedPosition position) {
        return new TableSplit(splitId(), fileSize(), rows, position == null ? 0 : position.getRecordsAfterOffset());
    }

    static TableSplit read(int version, DataInput in) throws IOException {
        String id = in.readUTF();
        if (version == 1) {
            // The file's number of rows, which no reader needs.
            in.readLong();
        }
        long bytes = in.readLong();
        long rowsDone = in.readLong();
        return version < 3
                ? ofFirstFile(id, bytes, rowsDone)
                : new TableSplit(id, bytes, StateSerializer.readRecord(in, Rows.class), rowsDone);
    }

    void write(DataOutput out) throws IOException {
        out.writeUTF(splitId());
        out.writeLong(fileSize());
        out.writeLong(rowsDone());
        StateSerializer.writeRecord(rows, out);
    }

    /**
     * Which rows, and in what order.
     *
     * @param whole whether they are all the file's
     * @param sortBy their order, as a merged file gives it. If absent, it is that of the file, which an unsorted merge keeps
     * @param log present if they were in no file yet
     * @param commit as of which they were listed; absent in the state of earlier releases
     */
    record Rows(
            String path,
            List<SegmentRange> offsets,
            boolean whole,
            @Nullable List<String> sortBy,
            @Nullable Uncommitted log,
            @Nullable Long commit,
            @Nullable Superseded superseded)
            implements Serializable {}

    /**
     * The rows that a keyed table leaves out.
     *
     * @param rows an encoded {@link RowSet}
     * @param folder that of the view's files, which a pruned copy is not in
     * @param inFile whether the split's file has any of them
     */
    record Superseded(byte[] rows, String folder, boolean inFile) implements Serializable {}

    record Uncommitted(LogSlice messages, int definition) implements Serializable {}
}

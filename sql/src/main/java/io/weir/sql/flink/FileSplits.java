package io.weir.sql.flink;

import io.weir.sql.table.TableFile;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.util.CheckpointedPosition;
import org.apache.flink.core.fs.Path;

/**
 * Makes and stores splits. Each is a whole file, less the rows that a reader has already given. Its id is the file's
 * path from the topic's folder, so a query's state still fits a lake that was moved.
 */
final class FileSplits {
    private FileSplits() {}

    static List<FileSourceSplit> of(Collection<TableFile> files) {
        return files.stream().map(file -> of(file.path(), file.bytes(), 0)).toList();
    }

    static FileSourceSplit of(String path, long bytes, long rowsDone) {
        FileSourceSplit whole = new FileSourceSplit(path, new Path(path), 0, bytes, 0, bytes);
        return rowsDone == 0
                ? whole
                : whole.updateWithCheckpointedPosition(
                        new CheckpointedPosition(CheckpointedPosition.NO_OFFSET, rowsDone));
    }

    static long rowsDone(FileSourceSplit split) {
        return split.getReaderPosition()
                .map(CheckpointedPosition::getRecordsAfterOffset)
                .orElse(0L);
    }

    static FileSourceSplit read(int version, DataInput in) throws IOException {
        String path = in.readUTF();
        if (version == 1) {
            // The file's number of rows, which no reader needs.
            in.readLong();
        }
        return of(path, in.readLong(), in.readLong());
    }

    static void write(FileSourceSplit split, DataOutput out) throws IOException {
        out.writeUTF(split.splitId());
        out.writeLong(split.fileSize());
        out.writeLong(rowsDone(split));
    }
}

package io.weir.sql.flink;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.connector.file.src.FileSourceSplit;

/** The files that no reader has been given, out of all the commits up to one. */
record PendingSplits(long commit, List<FileSourceSplit> splits) implements Serializable {
    static PendingSplits read(int version, DataInput in) throws IOException {
        PendingSplits pending = new PendingSplits(in.readLong(), new ArrayList<>());
        for (int left = in.readInt(); left > 0; left--) {
            pending.splits.add(FileSplits.read(version, in));
        }
        return pending;
    }

    void write(DataOutput out) throws IOException {
        out.writeLong(commit);
        out.writeInt(splits.size());
        for (FileSourceSplit split : splits) {
            FileSplits.write(split, out);
        }
    }
}

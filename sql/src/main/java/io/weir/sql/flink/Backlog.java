package io.weir.sql.flink;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/** The files that no reader has been given, out of all the commits up to one. */
record Backlog(long commit, List<FileSplit> splits) implements Serializable {
    static Backlog read(DataInput in) throws IOException {
        Backlog backlog = new Backlog(in.readLong(), new ArrayList<>());
        for (int left = in.readInt(); left > 0; left--) {
            backlog.splits.add(FileSplit.read(in));
        }
        return backlog;
    }

    void write(DataOutput out) throws IOException {
        out.writeLong(commit);
        out.writeInt(splits.size());
        for (FileSplit split : splits) {
            split.write(out);
        }
    }
}

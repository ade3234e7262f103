package io.weir.sql.flink;

import io.weir.lake.inventory.TopicTotals;
import io.weir.lake.manifest.SegmentRange;
import io.weir.sql.table.LakeTable;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The splits that no reader has been given, out of all the commits up to one. */
record PendingSplits(Position position, List<TableSplit> splits) implements Serializable {
    static PendingSplits read(int version, DataInput in) throws IOException {
        Position position =
                version < 3 ? new Position(in.readLong(), null) : StateSerializer.readRecord(in, Position.class);
        PendingSplits pending = new PendingSplits(position, new ArrayList<>());
        for (int left = in.readInt(); left > 0; left--) {
            pending.splits.add(TableSplit.read(version, in));
        }
        return pending;
    }

    void write(DataOutput out) throws IOException {
        StateSerializer.writeRecord(position, out);
        out.writeInt(splits.size());
        for (TableSplit split : splits) {
            split.write(out);
        }
    }

    /**
     * How far a query has come.
     *
     * @param seen the offsets that the table had dealt with by that commit, and those taken from the log; absent in the state of earlier releases
     */
    record Position(long commit, @Nullable List<SegmentRange> seen) implements Serializable {
        static Position of(LakeTable table, TopicTotals totals) {
            return new Position(totals.commit(), totals.dealtWith(table.view(), table.version()));
        }
    }
}

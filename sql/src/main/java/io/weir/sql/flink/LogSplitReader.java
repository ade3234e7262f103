package io.weir.sql.flink;

import io.weir.lake.Lake;
import io.weir.lake.history.SliceReader;
import io.weir.sql.read.RecordBatchReader;
import io.weir.sql.read.RowBatchReader;
import io.weir.sql.table.LakeTable;
import io.weir.views.MessageRows;
import io.weir.views.parquet.RawReader;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Makes the rows of splits of the log, one split at a time, and the same rows in the same order each time. */
final class LogSplitReader {
    private final Lake lake;
    private final ScanSpec scan;
    private final SliceReader slices;
    private MessageRows.@Nullable Maker maker;
    private int definition;

    LogSplitReader(Lake lake, ScanSpec scan) {
        this.lake = lake;
        this.scan = scan;
        this.slices = new SliceReader(lake, scan.table().topic(), RawReader::new);
    }

    /** The reader before it is of no more use. */
    RowBatchReader open(TableSplit.Uncommitted split) throws IOException {
        LakeTable table = scan.table();
        if (maker == null || definition != split.definition()) {
            maker = MessageRows.maker(
                            lake.store(),
                            lake.topics().read(table.topic(), split.definition()),
                            table.kind(),
                            table.view(),
                            table.version())
                    .orElseThrow();
            definition = split.definition();
        }
        return new RecordBatchReader(maker.read(slices.read(split.messages())), maker.columns(), scan.columns());
    }
}

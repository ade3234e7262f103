package io.weir.sql.flink;

import io.weir.lake.Lake;
import io.weir.lake.history.LogSlice;
import io.weir.lake.history.LogTail;
import io.weir.lake.inventory.Inventory;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.lake.topic.TopicDefinition;
import io.weir.sql.table.LakeTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A topic as a query finds it.
 *
 * @param log what was durable after the inventory's commit, or since a little before; none unless the query is fresh
 */
record TopicSnapshot(Inventory inventory, List<LogSlice> log, TopicDefinition definition) {
    /** In this order, the inventory has what was trimmed from the log, and the definition is the one that a commit would use. */
    static TopicSnapshot of(Lake lake, String topic, boolean withLog) throws IOException {
        List<LogSlice> log = withLog ? new LogTail(lake, topic).toEnd() : List.of();
        return new TopicSnapshot(lake.inventory(topic).latest(), log, definition(lake, topic));
    }

    static TopicDefinition definition(Lake lake, String topic) throws IOException {
        return lake.topics().latest(topic).orElseThrow(() -> new IOException("topic " + topic + " has been removed"));
    }

    /**
     * Splits of the messages that are neither committed nor seen, which it adds to those. None if no new message goes to the table.
     * Should that change, the commit brings their rows.
     */
    List<TableSplit> logSplits(LakeTable table, OffsetSet seen) {
        List<TableSplit> splits = new ArrayList<>();
        if (log.isEmpty() || !table.isActiveIn(definition)) {
            return splits;
        }
        List<SegmentRange> committed =
                OffsetSet.before(inventory.totals().nextOffsets()).runs();
        for (LogSlice slice : log) {
            LogSlice rest = slice.without(committed).without(seen.runs());
            if (!rest.offsets().isEmpty()) {
                splits.add(TableSplit.of(rest, definition.number(), inventory.commit()));
                seen.addAll(rest.offsets());
            }
        }
        return splits;
    }
}

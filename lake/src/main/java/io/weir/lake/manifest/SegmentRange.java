package io.weir.lake.manifest;

import io.weir.lake.Layout;

/** Consecutive offsets of one partition, both ends included. It names a segment and every file made from it. */
public record SegmentRange(int partition, long firstOffset, long lastOffset) {
    public long messages() {
        return lastOffset - firstOffset + 1;
    }

    /** From the topic's public or private folder. */
    public String segmentPath() {
        return "segments/" + partition + "/seg-" + offsets() + ".wal.zst";
    }

    public String parquetName() {
        return partition + "-" + offsets() + ".parquet";
    }

    private String offsets() {
        return Layout.padded(firstOffset) + "-" + Layout.padded(lastOffset);
    }
}

package io.weir.lake.manifest;

import io.weir.lake.layout.Layout;
import java.io.Serializable;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Consecutive offsets of one partition, both ends included. It names a segment and every file made from it. */
public record SegmentRange(int partition, long firstOffset, long lastOffset) implements Serializable {
    private static final Pattern NAME = Pattern.compile(
            "(?:^|/)(\\d{1,9})(?:/seg)?-00(\\d{18})-00(\\d{18})(?:-r\\d+)?\\.(?:parquet|csv|wal\\.zst)$");
    private static final Pattern ENDING = Pattern.compile("(?:-r\\d+)?(\\.(?:parquet|csv|wal\\.zst))$");

    /** The path of a file once a commit has rewritten it. */
    public static String rewrittenPath(String path, long commit) {
        return ENDING.matcher(path).replaceFirst("-r" + commit + "$1");
    }

    /** The path that a file had before any rewrite. */
    public static String firstPath(String path) {
        return ENDING.matcher(path).replaceFirst("$1");
    }

    /** The range that a committed file is named after. */
    public static Optional<SegmentRange> ofPath(String path) {
        Matcher name = NAME.matcher(path);
        return name.find()
                ? Optional.of(new SegmentRange(
                        Integer.parseInt(name.group(1)), Long.parseLong(name.group(2)), Long.parseLong(name.group(3))))
                : Optional.empty();
    }

    /** Whether a path from a topic's folder is a segment's. */
    public static boolean isSegment(String path) {
        return path.startsWith("segments/");
    }

    public String describe() {
        return "offsets " + firstOffset + " to " + lastOffset + " of partition " + partition;
    }

    public boolean overlaps(SegmentRange other) {
        return partition == other.partition && firstOffset <= other.lastOffset && other.firstOffset <= lastOffset;
    }

    /** What it shares with a range that it overlaps. */
    public SegmentRange within(SegmentRange other) {
        return new SegmentRange(
                partition, Math.max(firstOffset, other.firstOffset), Math.min(lastOffset, other.lastOffset));
    }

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

    public String csvName() {
        return partition + "-" + offsets() + ".csv";
    }

    private String offsets() {
        return Layout.padded(firstOffset) + "-" + Layout.padded(lastOffset);
    }
}

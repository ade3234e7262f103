package io.weir.lake.manifest;

import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import org.roaringbitmap.RoaringBitmap;

/**
 * Rows by partition, offset and {@code _index}, which stay the same whatever file holds them. A message is its row of index 0.
 * Unlike an {@link OffsetSet} it suits scattered ones: each takes two bytes at most, and a bit where they are dense.
 */
public final class RowSet implements Serializable {
    private static final long serialVersionUID = 1;
    private static final long SPAN = 1L << Integer.SIZE;

    /** By 16 bits of partition, the offset's upper 16 and the index. Each holds the lower 32 bits of offsets. */
    private final HashMap<Long, RoaringBitmap> lanes = new HashMap<>();

    private static long lane(int partition, long offset, int index) {
        return (long) partition << 48 | (offset >>> Integer.SIZE) << Integer.SIZE | index;
    }

    private static int partition(long lane) {
        return (int) (lane >>> 48);
    }

    private static long base(long lane) {
        return lane & 0xffff_0000_0000L;
    }

    public void add(int partition, long offset, int index) {
        lanes.computeIfAbsent(lane(partition, offset, index), key -> new RoaringBitmap())
                .add((int) offset);
    }

    public boolean contains(int partition, long offset, int index) {
        RoaringBitmap offsets = lanes.get(lane(partition, offset, index));
        return offsets != null && offsets.contains((int) offset);
    }

    public RowSet addAll(RowSet others) {
        others.lanes.forEach((lane, offsets) ->
                lanes.computeIfAbsent(lane, key -> new RoaringBitmap()).or(offsets));
        return this;
    }

    public RowSet removeAll(RowSet others) {
        lanes.forEach(
                (lane, offsets) -> Optional.ofNullable(others.lanes.get(lane)).ifPresent(offsets::andNot));
        lanes.values().removeIf(RoaringBitmap::isEmpty);
        return this;
    }

    public boolean isEmpty() {
        return lanes.isEmpty();
    }

    public long size() {
        return lanes.values().stream()
                .mapToLong(RoaringBitmap::getLongCardinality)
                .sum();
    }

    /** A copy of those of these offsets. */
    public RowSet within(Collection<SegmentRange> ranges) {
        RowSet part = new RowSet();
        slice(ranges, (lane, offsets, from, to) -> {
            if (offsets.intersects(from, to)) {
                part.lanes.computeIfAbsent(lane, key -> new RoaringBitmap()).or(offsets.selectRange(from, to));
            }
        });
        return part;
    }

    /** The ranges must not overlap. */
    public long countWithin(Collection<SegmentRange> ranges) {
        long[] count = {0};
        slice(ranges, (lane, offsets, from, to) -> count[0] += offsets.rangeCardinality(from, to));
        return count[0];
    }

    private void slice(Collection<SegmentRange> ranges, Slicer slicer) {
        lanes.forEach((lane, offsets) -> {
            for (SegmentRange range : ranges) {
                long from = Math.max(0, range.firstOffset() - base(lane));
                long to = Math.min(SPAN - 1, range.lastOffset() - base(lane)) + 1;
                if (range.partition() == partition(lane) && from < to) {
                    slicer.take(lane, offsets, from, to);
                }
            }
        });
    }

    /** For each partition, one range from the first of its offsets to the last. */
    public List<SegmentRange> hull() {
        return OffsetSet.hull(lanes.entrySet().stream()
                .map(lane -> new SegmentRange(
                        partition(lane.getKey()),
                        base(lane.getKey())
                                + Integer.toUnsignedLong(lane.getValue().first()),
                        base(lane.getKey())
                                + Integer.toUnsignedLong(lane.getValue().last()))));
    }

    public void forEach(Visitor visitor) {
        lanes.forEach((lane, offsets) -> offsets.forEach((int low) ->
                visitor.visit(partition(lane), base(lane) + Integer.toUnsignedLong(low), lane.intValue())));
    }

    /** docs/formats.md gives the bytes. */
    public byte[] encode() {
        lanes.values().forEach(RoaringBitmap::runOptimize);
        ByteBuffer out = ByteBuffer.allocate(lanes.values().stream()
                        .mapToInt(offsets -> Long.BYTES + offsets.serializedSizeInBytes())
                        .sum())
                .order(ByteOrder.LITTLE_ENDIAN);
        new TreeMap<>(lanes).forEach((lane, offsets) -> offsets.serialize(out.putLong(lane)));
        return out.array();
    }

    public static RowSet decode(byte[] bytes) throws IOException {
        RowSet rows = new RowSet();
        for (ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN); in.hasRemaining(); ) {
            RoaringBitmap offsets = new RoaringBitmap();
            rows.lanes.put(in.getLong(), offsets);
            offsets.deserialize(in);
            in.position(in.position() + offsets.serializedSizeInBytes());
        }
        return rows;
    }

    /** Takes rows in no order. */
    public interface Visitor {
        void visit(int partition, long offset, int index);
    }

    private interface Slicer {
        void take(long lane, RoaringBitmap offsets, long from, long to);
    }
}

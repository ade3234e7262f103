package io.weir.lake.manifest;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Offsets of a topic, kept as runs, so that its size depends on its holes and not on its age. */
public final class OffsetSet {
    private final Map<Integer, NavigableMap<Long, Long>> lastByFirst = new TreeMap<>();

    public static OffsetSet of(Collection<SegmentRange> ranges) {
        return new OffsetSet().addAll(ranges);
    }

    /** For each partition, all the offsets before the one given. */
    public static OffsetSet before(List<Long> nextOffsets) {
        return of(IntStream.range(0, nextOffsets.size())
                .filter(partition -> nextOffsets.get(partition) > 0)
                .mapToObj(partition -> new SegmentRange(partition, 0, nextOffsets.get(partition) - 1))
                .toList());
    }

    /** For each partition, one range from the first of these offsets to the last. */
    public static List<SegmentRange> hull(Stream<SegmentRange> ranges) {
        Map<Integer, SegmentRange> hull = new TreeMap<>();
        ranges.forEach(range -> hull.merge(
                range.partition(),
                range,
                (one, other) -> new SegmentRange(
                        one.partition(),
                        Math.min(one.firstOffset(), other.firstOffset()),
                        Math.max(one.lastOffset(), other.lastOffset()))));
        return List.copyOf(hull.values());
    }

    public OffsetSet addAll(Collection<SegmentRange> ranges) {
        ranges.forEach(this::add);
        return this;
    }

    public OffsetSet removeAll(Collection<SegmentRange> ranges) {
        ranges.forEach(this::remove);
        return this;
    }

    /** The parts of these ranges that it has. */
    public List<SegmentRange> within(Collection<SegmentRange> ranges) {
        return of(ranges).removeAll(of(ranges).removeAll(runs()).runs()).runs();
    }

    public boolean overlapsAny(Collection<SegmentRange> ranges) {
        return ranges.stream().anyMatch(this::overlaps);
    }

    public void add(SegmentRange range) {
        remove(range);
        NavigableMap<Long, Long> runs = runsOf(range);
        Map.Entry<Long, Long> before = runs.lowerEntry(range.firstOffset());
        Long after = runs.remove(range.lastOffset() + 1);
        runs.put(
                before != null && before.getValue() + 1 == range.firstOffset() ? before.getKey() : range.firstOffset(),
                after == null ? range.lastOffset() : after);
    }

    public void remove(SegmentRange range) {
        NavigableMap<Long, Long> runs = runsOf(range);
        while (overlaps(range)) {
            Map.Entry<Long, Long> run = requireNonNull(runs.floorEntry(range.lastOffset()));
            runs.remove(run.getKey());
            if (run.getKey() < range.firstOffset()) {
                runs.put(run.getKey(), range.firstOffset() - 1);
            }
            if (run.getValue() > range.lastOffset()) {
                runs.put(range.lastOffset() + 1, run.getValue());
            }
        }
    }

    public boolean contains(SegmentRange range) {
        Map.Entry<Long, Long> run = runFrom(range.partition(), range.firstOffset());
        return run != null && run.getValue() >= range.lastOffset();
    }

    public boolean contains(int partition, long offset) {
        Map.Entry<Long, Long> run = runFrom(partition, offset);
        return run != null && run.getValue() >= offset;
    }

    private Map.@Nullable Entry<Long, Long> runFrom(int partition, long offset) {
        NavigableMap<Long, Long> runs = lastByFirst.get(partition);
        return runs == null ? null : runs.floorEntry(offset);
    }

    public boolean overlaps(SegmentRange range) {
        Map.Entry<Long, Long> run = runFrom(range.partition(), range.lastOffset());
        return run != null && run.getValue() >= range.firstOffset();
    }

    /** In order of partition and offset. */
    public List<SegmentRange> runs() {
        List<SegmentRange> all = new ArrayList<>();
        lastByFirst.forEach(
                (partition, runs) -> runs.forEach((first, last) -> all.add(new SegmentRange(partition, first, last))));
        return all;
    }

    /** As in "offset 7 of partition 0, offsets 3 to 5 of partition 1". */
    public static String describe(List<SegmentRange> runs) {
        return runs.stream()
                .map(run -> run.messages() == 1
                        ? "offset " + run.firstOffset() + " of partition " + run.partition()
                        : run.describe())
                .collect(Collectors.joining(", "));
    }

    public long size() {
        return runs().stream().mapToLong(SegmentRange::messages).sum();
    }

    private NavigableMap<Long, Long> runsOf(SegmentRange range) {
        return lastByFirst.computeIfAbsent(range.partition(), partition -> new TreeMap<>());
    }
}

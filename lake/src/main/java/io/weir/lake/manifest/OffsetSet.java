package io.weir.lake.manifest;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Offsets of a topic, kept as runs, so that its size depends on its holes and not on its age. */
public final class OffsetSet {
    private final Map<Integer, NavigableMap<Long, Long>> lastByFirst = new TreeMap<>();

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
        Map.Entry<Long, Long> run = runsOf(range).floorEntry(range.firstOffset());
        return run != null && run.getValue() >= range.lastOffset();
    }

    public boolean overlaps(SegmentRange range) {
        Map.Entry<Long, Long> run = runsOf(range).floorEntry(range.lastOffset());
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

package io.weir.server.status;

import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** An {@link OffsetSet} as a value, which threads can share and the lake can store. */
record OffsetRanges(List<SegmentRange> runs) {
    static final OffsetRanges NONE = new OffsetRanges(List.of());

    /** Every offset before these. */
    static OffsetRanges before(List<Long> nextOffsets) {
        return new OffsetRanges(IntStream.range(0, nextOffsets.size())
                .filter(partition -> nextOffsets.get(partition) > 0)
                .mapToObj(partition -> new SegmentRange(partition, 0, nextOffsets.get(partition) - 1))
                .toList());
    }

    OffsetRanges with(List<SegmentRange> more) {
        return changed(more, OffsetSet::add);
    }

    OffsetRanges without(List<SegmentRange> fewer) {
        return changed(fewer, OffsetSet::remove);
    }

    private OffsetRanges changed(List<SegmentRange> ranges, BiConsumer<OffsetSet, SegmentRange> change) {
        OffsetSet offsets = new OffsetSet();
        runs.forEach(offsets::add);
        ranges.forEach(range -> change.accept(offsets, range));
        return new OffsetRanges(offsets.runs());
    }

    long messages() {
        return runs.stream().mapToLong(SegmentRange::messages).sum();
    }
}

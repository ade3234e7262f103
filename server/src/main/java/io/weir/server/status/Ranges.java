package io.weir.server.status;

import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** An {@link OffsetSet} as a value, which threads can share and the lake can store. */
record Ranges(List<SegmentRange> runs) {
    static final Ranges NONE = new Ranges(List.of());

    /** Every offset before these. */
    static Ranges before(List<Long> nextOffsets) {
        return new Ranges(IntStream.range(0, nextOffsets.size())
                .filter(partition -> nextOffsets.get(partition) > 0)
                .mapToObj(partition -> new SegmentRange(partition, 0, nextOffsets.get(partition) - 1))
                .toList());
    }

    Ranges with(List<SegmentRange> more) {
        return changed(more, OffsetSet::add);
    }

    Ranges without(List<SegmentRange> fewer) {
        return changed(fewer, OffsetSet::remove);
    }

    private Ranges changed(List<SegmentRange> ranges, BiConsumer<OffsetSet, SegmentRange> change) {
        OffsetSet offsets = new OffsetSet();
        runs.forEach(offsets::add);
        ranges.forEach(range -> change.accept(offsets, range));
        return new Ranges(offsets.runs());
    }

    long messages() {
        return runs.stream().mapToLong(SegmentRange::messages).sum();
    }
}

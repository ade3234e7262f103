package io.weir.sql.iceberg;

import io.weir.lake.manifest.RowSet;
import io.weir.lake.manifest.SegmentRange;
import io.weir.views.parquet.RowIds;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.FastRankRoaringBitmap;
import org.roaringbitmap.RoaringBitmap;

/** The places of a file's rows, as runs in which the offsets rise. It suits a view that sorts and explodes nothing. */
final class OffsetRuns implements RowIds.Visitor {
    private static final int MAX_RUNS = 256;

    private final List<Run> runs = new ArrayList<>();
    private long previous;
    private boolean whole = true;

    /** Takes the file's rows in order. */
    @Override
    public void visit(int position, int partition, long offset, int index) {
        whole &= index == 0;
        if (!whole) {
            return;
        }
        Run run = runs.isEmpty() ? null : runs.get(runs.size() - 1);
        if (run == null
                || run.partition() != partition
                || offset <= previous
                || offset - run.firstOffset() > Integer.MAX_VALUE) {
            whole = runs.size() < MAX_RUNS;
            run = new Run(position, partition, offset, new FastRankRoaringBitmap());
            runs.add(run);
        }
        run.offsets().add((int) (offset - run.firstOffset()));
        previous = offset;
    }

    /** Whether it describes all that it was given. If not, it is of no use. */
    boolean isWhole() {
        return whole;
    }

    long heapBytes() {
        return runs.stream()
                .mapToLong(run -> run.offsets().getLongSizeInBytes())
                .sum();
    }

    RoaringBitmap positions(RowSet rows) {
        RoaringBitmap found = new RoaringBitmap();
        for (Run run : runs) {
            long first = run.firstOffset();
            SegmentRange range = new SegmentRange(
                    run.partition(), first, first + run.offsets().last());
            rows.within(List.of(range)).forEach((partition, offset, index) -> {
                if (index == 0 && run.offsets().contains((int) (offset - first))) {
                    found.add(run.position() + run.offsets().rank((int) (offset - first)) - 1);
                }
            });
        }
        return found;
    }

    /** @param offsets counted from the first */
    private record Run(int position, int partition, long firstOffset, RoaringBitmap offsets) {}
}

package io.weir.lake.decision;

import io.weir.lake.error.Fault;
import io.weir.lake.manifest.OffsetSet;
import io.weir.lake.manifest.SegmentRange;
import java.util.List;

/**
 * Harm to a topic that its owner has met. Decisions carry it on until a repair.
 *
 * @param path from the lake's root
 * @param problem continues the path, as in "is missing"
 * @param lost the offsets that are blanks because of it
 */
public record Damage(String path, String problem, List<SegmentRange> lost) {
    private static final int RUNS_SHOWN = 20;

    /** A file that cannot be read, which has lost nothing yet. */
    public static Damage of(Fault fault) {
        return new Damage(fault.path(), fault.problem(), List.of());
    }

    /** With the first few of the lost offsets. */
    public Fault summary() {
        String more = lost.size() > RUNS_SHOWN ? ", and " + (lost.size() - RUNS_SHOWN) + " more runs" : "";
        String shown = OffsetSet.describe(lost.subList(0, Math.min(RUNS_SHOWN, lost.size())));
        return new Fault(path, problem + (lost.isEmpty() ? "" : "; lost: " + shown + more));
    }
}

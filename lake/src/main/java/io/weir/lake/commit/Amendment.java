package io.weir.lake.commit;

import io.weir.lake.decision.RetentionProgress;
import io.weir.lake.manifest.Manifest;
import java.util.List;
import java.util.Map;

/**
 * A change to a topic's files that adds no messages.
 *
 * @param moves from staged paths to final ones
 * @param retired by the label of a kind, for those that retention has come further with
 */
public record Amendment(
        List<Manifest.Segment> backfilled,
        Map<String, String> moves,
        List<String> removed,
        Map<String, RetentionProgress> retired) {
    public static Amendment removing(List<String> paths, Map<String, RetentionProgress> retired) {
        return new Amendment(List.of(), Map.of(), paths, retired);
    }
}

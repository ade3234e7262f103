package io.weir.lake.commit;

import io.weir.lake.decision.DecisionBuilder;
import io.weir.lake.decision.RetentionProgress;
import io.weir.lake.manifest.Manifest;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A change to a topic that adds no messages.
 *
 * @param moves from staged paths to final ones
 * @param state changes what the decision carries on, beside its files
 */
public record Amendment(
        List<Manifest.Segment> backfilled,
        Map<String, String> moves,
        List<String> removed,
        Consumer<DecisionBuilder> state) {
    /** One that changes no files, and so has no manifest. */
    public static Amendment of(Consumer<DecisionBuilder> state) {
        return new Amendment(List.of(), Map.of(), List.of(), state);
    }

    /** @param retired by the label of a kind, for those that retention has come further with */
    public static Amendment removing(List<String> paths, Map<String, RetentionProgress> retired) {
        return new Amendment(List.of(), Map.of(), paths, next -> next.retired(retired));
    }
}

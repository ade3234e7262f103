package io.weir.lake.commit;

import io.weir.lake.decision.Decision;
import io.weir.lake.decision.DecisionBuilder;
import io.weir.lake.layout.Layout;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.manifest.MergedFile;
import io.weir.lake.manifest.UniqueChange;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A change to a topic that adds no messages.
 *
 * @param moves from staged paths to final ones
 * @param retired paths from the topic's folder, of first files and merged ones
 * @param alreadyReplaced whether merged files have taken the place of those. If not, they must all be live
 * @param summary the commit of the summary that the moves put in place, or 0
 * @param erased as in a {@link Manifest}
 * @param state changes what the decision carries on, beside its files
 */
public record Amendment(
        List<Manifest.Segment> backfilled,
        List<MergedFile> merged,
        Map<String, String> moves,
        List<String> retired,
        boolean alreadyReplaced,
        long summary,
        @Nullable UniqueChange unique,
        @Nullable Long erased,
        Consumer<DecisionBuilder> state) {
    /** One that changes no files, and so has no manifest. */
    public static Amendment of(Consumer<DecisionBuilder> state) {
        return new Amendment(List.of(), List.of(), Map.of(), List.of(), false, 0, null, null, state);
    }

    public static Amendment adding(
            List<Manifest.Segment> backfilled, List<MergedFile> merged, Map<String, String> moves) {
        return new Amendment(backfilled, merged, moves, List.of(), false, 0, null, null, next -> {});
    }

    public static Amendment removing(List<String> paths, boolean alreadyReplaced) {
        return adding(List.of(), List.of(), Map.of()).andRemoving(paths, alreadyReplaced);
    }

    public static Amendment summarising(long commit, Map<String, String> moves) {
        return new Amendment(List.of(), List.of(), moves, List.of(), false, commit, null, null, next -> {});
    }

    public Amendment andRemoving(List<String> paths, boolean replaced) {
        return new Amendment(backfilled, merged, moves, paths, replaced, summary, unique, erased, state);
    }

    public Amendment and(UniqueChange change) {
        return new Amendment(backfilled, merged, moves, retired, alreadyReplaced, summary, change, erased, state);
    }

    public Amendment erasing(long messages) {
        return new Amendment(backfilled, merged, moves, retired, alreadyReplaced, summary, unique, messages, state);
    }

    /** The decision that follows the last one. */
    Decision after(Decision last, String topic, Instant now) {
        DecisionBuilder next = last.next();
        state.accept(next);
        if (!backfilled.isEmpty() || !moves.isEmpty() || !retired.isEmpty() || unique != null) {
            long latestSummary = Math.max(summary, last.summary());
            next.commit(
                    new Manifest(
                            topic,
                            last.commit() + 1,
                            now,
                            last.nextOffsets(),
                            List.of(),
                            backfilled,
                            retired.stream()
                                    .filter(path -> !path.startsWith(Layout.MERGED))
                                    .toList(),
                            null,
                            merged,
                            retired.stream()
                                    .filter(path -> path.startsWith(Layout.MERGED))
                                    .toList(),
                            alreadyReplaced ? true : null,
                            latestSummary == 0 ? null : latestSummary,
                            unique,
                            erased),
                    moves);
        }
        return next.build();
    }
}

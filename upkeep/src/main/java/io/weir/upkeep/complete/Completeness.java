package io.weir.upkeep.complete;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Every message that was ingested before {@code until} is committed, and no later one will get an earlier ingest time.
 *
 * @param views each active version
 */
public record Completeness(Instant until, List<OfView> views) {
    /**
     * The same of one version's table.
     *
     * @param until absent if it has a gap whose first messages can no longer be read
     * @param eventUntil for a view with an event time
     * @param awaited how many committed messages it waits for
     * @param fillable how many of those are still kept
     */
    public record OfView(
            String name,
            int version,
            @Nullable Instant until,
            @Nullable Instant eventUntil,
            long awaited,
            long fillable) {}

    public Optional<OfView> of(String view, int version) {
        return views.stream()
                .filter(each -> each.name().equals(view) && each.version() == version)
                .findAny();
    }
}

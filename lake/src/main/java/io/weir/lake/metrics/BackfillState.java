package io.weir.lake.metrics;

import org.jspecify.annotations.Nullable;

/**
 * How far the backfill of one version has come, in messages.
 *
 * @param secondsLeft at the rate so far; absent until there is one
 * @param failure why the last attempt left a gap, for a view that Weir fills by itself
 */
public record BackfillState(
        long total,
        long read,
        @Nullable Long secondsLeft,
        @Nullable String failure) {}

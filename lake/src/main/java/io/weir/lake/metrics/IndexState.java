package io.weir.lake.metrics;

import org.jspecify.annotations.Nullable;

/**
 * The index of a view with {@code unique}, at the topic's owner.
 *
 * @param rebuildRows with {@code rebuildRead}, present while it is being built from the rows in the lake
 * @param failure why the table is not being brought up to date, if that keeps failing
 */
public record IndexState(
        long keys,
        long bytes,
        @Nullable Long rebuildRows,
        @Nullable Long rebuildRead,
        @Nullable String failure) {}

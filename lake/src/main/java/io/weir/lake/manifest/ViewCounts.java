package io.weir.lake.manifest;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one view did with the messages of one segment. The four counts add up to the segment's messages.
 *
 * @param nulled for each column with {@code on_error: set_null}, how many values it turned into NULL
 * @param failure present if the view failed; then every message counts as failed, and the view lists no files
 */
public record ViewCounts(
        int version,
        long kept,
        long filtered,
        long rejected,
        long failed,
        @Nullable Map<String, Long> nulled,
        @Nullable Failure failure) {
    /** Where and why a view gave up. */
    public record Failure(long offset, String cause) {}
}

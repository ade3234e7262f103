package io.weir.lake.manifest;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one view did with the messages of one segment. The four counts add up to the segment's messages.
 *
 * @param nulled for each column with {@code on_error: set_null}, how many values it turned into NULL
 * @param late for a view with an event time, the rows that came later than its lateness allows
 * @param failure present if the view failed; then every message counts as failed, and the view lists no files
 */
public record ViewCounts(
        int version,
        long kept,
        long filtered,
        long rejected,
        long failed,
        @Nullable Map<String, Long> nulled,
        @Nullable Failure failure,
        @Nullable Long late) {
    public ViewCounts(
            int version,
            long kept,
            long filtered,
            long rejected,
            long failed,
            @Nullable Map<String, Long> nulled,
            @Nullable Failure failure) {
        this(version, kept, filtered, rejected, failed, nulled, failure, null);
    }

    /** Where and why a view gave up. The cause quotes nothing of the message, since no erasure can change a manifest. */
    public record Failure(long offset, String cause) {}
}

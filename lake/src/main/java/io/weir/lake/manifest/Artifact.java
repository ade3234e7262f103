package io.weir.lake.manifest;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One committed file.
 *
 * @param view with {@code version}, present for views and rejects
 * @param path from the topic's folder
 */
public record Artifact(
        Kind kind,
        @Nullable String view,
        @Nullable Integer version,
        String path,
        long rows,
        long bytes,
        String sha256) {
    /** What a file holds. */
    public enum Kind {
        SEGMENT,
        RAW,
        VIEW,
        REJECTS;

        @JsonValue
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}

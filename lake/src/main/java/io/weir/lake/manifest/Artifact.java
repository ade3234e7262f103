package io.weir.lake.manifest;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One committed file.
 *
 * @param view with {@code version}, present for views, rejects and CSV
 * @param path from the topic's folder
 * @param replaces present in a rewrite: the file whose place it takes, which the same commit retires
 */
public record Artifact(
        Kind kind,
        @Nullable String view,
        @Nullable Integer version,
        String path,
        long rows,
        long bytes,
        String sha256,
        @Nullable List<String> replaces) {

    public Artifact {
        Stream.of(kind, path, sha256).forEach(Objects::requireNonNull);
    }

    /** A file that is no rewrite. */
    public Artifact(
            Kind kind,
            @Nullable String view,
            @Nullable Integer version,
            String path,
            long rows,
            long bytes,
            String sha256) {
        this(kind, view, version, path, rows, bytes, sha256, null);
    }

    public Artifact withPath(String other) {
        return new Artifact(kind, view, version, other, rows, bytes, sha256, replaces);
    }

    /** This file as the rewrite of another, under a name that no file has had. */
    public Artifact replacing(String old, long commit) {
        return new Artifact(
                kind, view, version, SegmentRange.rewrittenPath(old, commit), rows, bytes, sha256, List.of(old));
    }
    /** What a file holds. */
    public enum Kind {
        SEGMENT,
        RAW,
        VIEW,
        REJECTS,
        CSV,
        /** A file of a view with {@code unique}, less its superseded rows. */
        UNIQUE,
        /** Says which rows of such a view are superseded. */
        SUPERSEDED;

        /** Whether its files are made from a view's, and can be made again at any time. */
        public boolean isDerived() {
            return this == UNIQUE || this == SUPERSEDED;
        }

        @JsonValue
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}

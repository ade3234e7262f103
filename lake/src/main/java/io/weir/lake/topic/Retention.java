package io.weir.lake.topic;

import io.weir.lake.manifest.Artifact;
import java.io.Serializable;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How long after its ingest a message stays in each kind of file. An absent time means for ever.
 *
 * @param replaced how long a file stays after it was merged into another
 * @param history how long manifests, summaries and decisions stay
 */
public record Retention(
        @Nullable Duration segments,
        @Nullable Duration raw,
        @Nullable Duration views,
        @Nullable Duration rejects,
        @Nullable Duration replaced,
        @Nullable Duration history)
        implements Serializable {
    public static final Retention FOR_EVER = new Retention(null, null, null, null, null, null);

    /** A file goes when its newest message is due, so its oldest stays this much of its time too long at most. */
    private static final int SPANS = 20;

    public Optional<Duration> of(Artifact.Kind kind) {
        return Optional.ofNullable(
                switch (kind) {
                    case SEGMENT -> segments;
                    case RAW -> raw;
                    case VIEW, CSV, UNIQUE -> views;
                    case SUPERSEDED -> null;
                    case REJECTS -> rejects;
                });
    }

    /** How far apart the ingest times in a file that upkeep makes may be. */
    public Duration span(Artifact.Kind kind) {
        return of(kind).orElse(ChronoUnit.MILLENNIA.getDuration()).dividedBy(SPANS);
    }

    public Optional<Duration> shortest() {
        return Stream.of(segments, raw, views, rejects, replaced, history)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder());
    }
}

package io.weir.lake.topic;

import io.weir.lake.manifest.Artifact;
import java.io.Serializable;
import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How long after its ingest a message stays in each kind of file. An absent time means for ever. */
public record Retention(
        @Nullable Duration segments,
        @Nullable Duration raw,
        @Nullable Duration views,
        @Nullable Duration rejects) implements Serializable {
    public static final Retention FOR_EVER = new Retention(null, null, null, null);

    public Optional<Duration> of(Artifact.Kind kind) {
        return Optional.ofNullable(
                switch (kind) {
                    case SEGMENT -> segments;
                    case RAW -> raw;
                    case VIEW -> views;
                    case REJECTS -> rejects;
                });
    }

    public Optional<Duration> shortest() {
        return Stream.of(Artifact.Kind.values())
                .flatMap(kind -> of(kind).stream())
                .min(Comparator.naturalOrder());
    }
}

package io.weir.server.settings;

import io.weir.lake.Lake;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the settings that hold for a door: those of its own run, or for an agent those of the lake's latest. */
public final class CurrentRun {
    private final Lake lake;
    private final @Nullable String own;
    private volatile @Nullable RunSettings known;

    /** @param own absent for an agent */
    public CurrentRun(Lake lake, @Nullable String own) {
        this.lake = lake;
        this.own = own;
    }

    /** Nothing if no job has run. */
    public Optional<RunSettings> settings() throws IOException {
        Optional<String> run = own == null ? lake.runs().lastId() : Optional.of(own);
        return run.map(id -> {
            RunSettings settings = known;
            if (settings == null || !settings.run().equals(id)) {
                settings = new RunSettings(lake.store(), id);
                known = settings;
            }
            return settings;
        });
    }

    /** Whether a door of the run has said that it uses this certificate. */
    public boolean trusts(String fingerprint) throws IOException {
        Optional<RunSettings> settings = settings();
        return settings.isPresent() && settings.get().isAnnounced(fingerprint);
    }
}

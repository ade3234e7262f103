package io.weir.server.apply;

import io.weir.lake.task.Scheduler;
import io.weir.server.door.FrontDoor;
import io.weir.server.settings.Applied;
import io.weir.server.settings.CurrentRun;
import io.weir.server.settings.RunSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one door up with what has been applied to its job, and with the files of its certificate. */
public final class SettingsWatcher implements AutoCloseable {
    static final Duration INTERVAL = Duration.ofSeconds(1);

    private static final Logger LOG = LoggerFactory.getLogger(SettingsWatcher.class);

    private final JobSettings job;
    private final CurrentRun run;
    private final FrontDoor door;
    private final Scheduler scheduler = Scheduler.threads("weir-settings");
    private volatile Declaration current;
    private volatile boolean closed;

    public SettingsWatcher(JobSettings job, CurrentRun run, FrontDoor door) {
        this.job = job;
        this.run = run;
        this.door = door;
        this.current = job.submitted();
    }

    /** Its topics are those that were submitted. */
    public Declaration current() {
        return current;
    }

    /** Call before the door opens, so that it never takes a token that was removed. */
    public void start() throws IOException {
        if (job.run() == null) {
            // An agent starts though the lake is away. The job checks each token again.
            tick();
        } else {
            refresh();
            scheduler.schedule(INTERVAL, this::tick);
        }
    }

    private void tick() {
        try {
            if (!closed) {
                refresh();
            }
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            // Status tells of a lake that cannot be read.
            LOG.debug("Cannot look for applied settings", e);
        }
        if (!closed) {
            scheduler.schedule(INTERVAL, this::tick);
        }
    }

    synchronized void refresh() throws IOException {
        RunSettings settings = run.settings().orElse(null);
        Applied applied = settings == null ? null : settings.latest().orElse(null);
        current = job.submitted().with(Objects.requireNonNullElse(applied, Applied.NOTHING));
        door.useTokens(current.auth());
        if (job.run() == null) {
            door.renewCertificate(fingerprint -> {});
        } else if (settings != null && applied != null) {
            door.creator().declarationsStored();
            door.renewCertificate(settings::announce);
        }
    }

    @Override
    public void close() {
        closed = true;
    }
}

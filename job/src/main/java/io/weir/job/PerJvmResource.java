package io.weir.job;

import static java.util.Objects.requireNonNull;

import io.weir.connector.SharedResource;
import io.weir.lake.task.Scheduler;
import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Something that a JVM opens once for a job, however many of the job's tasks run in it. No message passes between
 * tasks this way, so it makes no difference which tasks share a JVM.
 */
record PerJvmResource<T extends Closeable>(String key, Opener<T> opener) implements SharedResource<T> {
    private static final Logger LOG = LoggerFactory.getLogger(PerJvmResource.class);
    private static final Duration WIND_DOWN = Duration.ofSeconds(5);
    private static final Map<String, Held> OPEN = new HashMap<>();

    @Override
    @SuppressWarnings("unchecked") // A key always comes with the same opener.
    public Lease<T> acquire() throws IOException {
        synchronized (OPEN) {
            Held held = OPEN.get(key);
            if (held == null) {
                held = new Held(opener.open(), new AtomicInteger());
                OPEN.put(key, held);
            }
            held.leases().incrementAndGet();
            AtomicBoolean released = new AtomicBoolean();
            return new Lease<>((T) held.value(), () -> {
                if (!released.getAndSet(true)) {
                    release();
                }
            });
        }
    }

    private void release() {
        synchronized (OPEN) {
            Held held = requireNonNull(OPEN.get(key));
            if (held.leases().decrementAndGet() == 0) {
                OPEN.remove(key);
                boolean last = OPEN.isEmpty();
                try {
                    held.value().close();
                } catch (IOException e) {
                    LOG.warn("Cannot close {}", key, e);
                }
                // Closing only tells work to end, and Flink takes the job's classes away as soon as its tasks have.
                if (last && !Scheduler.awaitIdle(WIND_DOWN)) {
                    LOG.info("Some work is still under way {} s after closing {}", WIND_DOWN.toSeconds(), key);
                }
            }
        }
    }

    interface Opener<T> extends Serializable {
        T open() throws IOException;
    }

    private record Held(Closeable value, AtomicInteger leases) {}
}

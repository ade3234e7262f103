package io.weir.connector;

import java.io.IOException;
import java.io.Serializable;

/**
 * Names something that the tasks of one JVM share, such as the open lake or the front door. It travels with the job;
 * the thing itself is made where it is first acquired, and closed with its last lease.
 */
public interface SharedResource<T> extends Serializable {
    Lease<T> acquire() throws IOException;

    /** A part of the thing, whose lease holds the whole. */
    default <U> SharedResource<U> map(Part<T, U> part) {
        return () -> {
            Lease<T> whole = acquire();
            return new Lease<>(part.of(whole.value()), whole.release());
        };
    }

    /** Picks a part. */
    interface Part<T, U> extends Serializable {
        U of(T whole);
    }

    /** One user's hold on the shared thing. */
    record Lease<T>(T value, Runnable release) implements AutoCloseable {
        @Override
        public void close() {
            release.run();
        }
    }
}

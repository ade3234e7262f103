package io.weir.lake;

import java.io.IOException;
import java.io.Serializable;
import java.util.function.Function;

/**
 * Names something that the tasks of one JVM share, such as the open lake or the front door. It travels with the job;
 * the thing itself is made where it is first acquired, and closed with its last lease.
 */
public interface Shared<T> extends Serializable {
    Lease<T> acquire() throws IOException;

    /** One user's hold on the shared thing. */
    record Lease<T>(T value, Runnable release) implements AutoCloseable {
        public <U> Lease<U> map(Function<T, U> part) {
            return new Lease<>(part.apply(value), release);
        }

        @Override
        public void close() {
            release.run();
        }
    }
}

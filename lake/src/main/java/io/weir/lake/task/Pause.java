package io.weir.lake.task;

import java.io.InterruptedIOException;

/** Sleeps in work that ends by an {@link java.io.IOException}. */
public final class Pause {
    private Pause() {}

    public static void millis(long millis) throws InterruptedIOException {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Weir is stopping");
        }
    }
}

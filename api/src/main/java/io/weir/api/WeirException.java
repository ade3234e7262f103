package io.weir.api;

import io.grpc.Status;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The server refused for good, or stayed away for too long. The message is for people. */
public final class WeirException extends IOException {
    private static final long serialVersionUID = 1;

    private final Status.Code code;

    WeirException(Status.Code code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    /** Leaves the thread marked as interrupted. */
    static WeirException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new WeirException(Status.Code.CANCELLED, "interrupted while waiting for Weir", cause);
    }

    /** {@code UNAVAILABLE} if the client gave up waiting; otherwise as the protocol describes. */
    public Status.Code code() {
        return code;
    }

    /** A copy to throw in another thread, with that thread's stack. */
    WeirException again() {
        return new WeirException(code, String.valueOf(getMessage()), this);
    }
}

package io.weir.lake.store;

import java.io.IOException;

/** S3 answered a request, and did not carry it out. */
public final class S3RefusalException extends IOException {
    private static final long serialVersionUID = 1L;

    private final int status;

    S3RefusalException(String message, int status) {
        super(message);
        this.status = status;
    }

    int status() {
        return status;
    }

    /** Whether the fault is the server's, so that the same request may succeed later. */
    public boolean mayPass() {
        return status >= 500 || status == 429;
    }
}

package io.weir.lake.error;

import java.net.URI;

/** Two machines of one job found different things at the lake's path. */
public final class UnsharedLakeException extends FatalLakeException {
    private static final long serialVersionUID = 1L;

    public UnsharedLakeException(URI lake) {
        super("the lake " + lake + " is not the same on every machine of this job; use a bucket, or a folder that"
                + " the client, the job manager and all task managers mount at that path");
    }
}

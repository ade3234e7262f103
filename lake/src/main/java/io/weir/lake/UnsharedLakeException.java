package io.weir.lake;

import java.net.URI;

/** Two machines of one job found different things at the lake's path. */
final class UnsharedLakeException extends FatalLakeException {
    private static final long serialVersionUID = 1L;

    UnsharedLakeException(URI lake) {
        super("the lake " + lake + " is not the same on every machine of this job; use a bucket, or a folder that"
                + " the client, the job manager and all task managers mount at that path");
    }
}

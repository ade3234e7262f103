package io.weir.lake.error;

import java.time.Instant;

/** A later job has taken the lake. This one must stop and never restart, or the two would take turns for ever. */
public final class SupersededException extends FatalLakeException {
    private static final long serialVersionUID = 1L;

    public SupersededException(long run, Instant otherSubmittedAt) {
        super("another Weir job (run " + (run + 1) + ", submitted at " + otherSubmittedAt
                + ") has taken over this lake, so this one (run " + run
                + ") stops for good; nothing that it acknowledged is lost");
    }
}

package io.weir.lake.log;

import java.io.IOException;

/** A later owner has closed this log. The entry being written may or may not be part of the topic. */
public final class FencedException extends IOException {
    private static final long serialVersionUID = 1L;

    public FencedException(String folder) {
        super("a later owner has closed the log " + folder);
    }
}

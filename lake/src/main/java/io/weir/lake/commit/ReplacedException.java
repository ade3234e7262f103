package io.weir.lake.commit;

import java.io.IOException;

/** The topic has a later owner, and every decision of this one's is finished. */
public final class ReplacedException extends IOException {
    private static final long serialVersionUID = 1L;

    ReplacedException(String topic) {
        super("topic " + topic + " has a new owner");
    }
}

package io.weir.lake.commit;

import java.io.IOException;

/** Work on a topic's files began before an erasure ended, and so may hold what was erased. It must start again. */
public final class ErasedMeanwhileException extends IOException {
    private static final long serialVersionUID = 1L;

    public ErasedMeanwhileException(String topic) {
        super("messages of topic " + topic + " were erased meanwhile");
    }
}

package io.weir.lake.commit;

import java.io.IOException;

/** Keeps something that is derived from a topic's manifests up to date. */
public interface CommitListener {
    /**
     * Called off the commit's path after new manifests, and when a topic's owner starts. Calls for one
     * topic never overlap within a committer, several commits may share one call, and a call that throws is repeated.
     */
    void committed(String topic) throws IOException;

    /** As {@link #committed}, and it then deletes all that it has kept of the topic's earlier states, for an erasure. */
    default void forgetHistory(String topic) throws IOException {
        committed(topic);
    }

    /** The topic's upkeep here has ended, so it can drop what it remembers. It does not block. */
    default void released(String topic) {}
}

package io.weir.lake.owner;

import java.util.concurrent.CompletableFuture;

/** Finds the owners of the topics that this JVM serves. */
public interface OwnerLookup {
    /** Waits a while for a topic that is starting. Fails with a {@link RefusedException}. */
    CompletableFuture<TopicOwner> owner(String topic);
}

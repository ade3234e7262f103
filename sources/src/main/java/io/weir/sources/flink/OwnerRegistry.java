package io.weir.sources.flink;

import io.weir.lake.owner.TopicOwner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where a source reader announces the topics that it owns, so that the requests of this JVM can find them. */
public interface OwnerRegistry {
    /** Adds a source reader, as the means to ask the job for a topic's owner. */
    void attach(Consumer<String> requestOwner);

    void detach(Consumer<String> requestOwner);

    /** The topic is being claimed here. If an attempt has failed, callers are told why instead of waiting. */
    void starting(String topic, @Nullable Exception failure);

    void owned(TopicOwner owner);

    void released(String topic);
}

package io.weir.views.schema;

import io.weir.lake.store.Store;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.TopicSchemas;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;

/** Knows the schemas that one topic's framed payloads and keys name. */
public interface SchemaSource {
    SchemaSource NONE = id -> Optional.empty();

    /** It may block, and throws {@link UncheckedIOException} if it cannot tell. */
    Optional<PayloadSchema> find(int id);

    /** For a key, which may only look as if it had an id. */
    default Optional<PayloadSchema> findForKey(int id) {
        return find(id);
    }

    /** Hears of each payload that is about to be stored, and may throw to keep that from happening yet. */
    default void admit(PayloadType type) {}

    /** Those in the lake, which is all that a stored message needs. */
    static SchemaSource of(Store store, TopicDefinition topic) {
        TopicSchemas stored = new TopicSchemas(store, topic);
        return id -> {
            try {
                return stored.find(id).map(PayloadSchema::parse);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
    }
}

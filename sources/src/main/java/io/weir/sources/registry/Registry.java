package io.weir.sources.registry;

import io.weir.lake.topic.SchemaText;
import java.io.IOException;
import java.util.Optional;

/** What a topic needs of a schema registry. Its calls block. */
public interface Registry {
    Optional<SchemaText> schema(int id) throws IOException;

    /** Returns its id, which it may have had before. */
    int register(String subject, SchemaRequest schema) throws IOException, RegistryException;
}

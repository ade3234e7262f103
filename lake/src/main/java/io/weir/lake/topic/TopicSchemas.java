package io.weir.lake.topic;

import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Optional;

/** The schemas that a topic's framed messages name, by id. Each is copied here before a message with it is acknowledged. */
public record TopicSchemas(Store store, TopicDefinition topic) {
    /** The schemas of Weir's own registry, numbered by their ids. */
    public static Chain<SchemaText> registered(Store store) {
        return new Chain<>(store, Layout.REGISTRY + "/schemas", SchemaText.class);
    }

    public static String folder(String topic) {
        return Layout.privateTopic(topic) + "/schemas";
    }

    /** Also one that is only in Weir's own registry, if the topic uses that. */
    public Optional<SchemaText> find(int id) throws IOException {
        Optional<SchemaText> copy = copy(id);
        return copy.isPresent() || id < 1 || topic.inputOrDefault().registry() != null
                ? copy
                : JsonRecords.read(store, registered(store).path(id), SchemaText.class);
    }

    public Optional<SchemaText> copy(int id) throws IOException {
        return id < 1 ? Optional.empty() : JsonRecords.read(store, path(id), SchemaText.class);
    }

    /** Returns the schema that the id has in this topic, which is the first that it was given. */
    public SchemaText keep(int id, SchemaText schema) throws IOException {
        return store.create(path(id), JsonRecords.encode(schema)) ? schema : find(id).orElseThrow();
    }

    private String path(int id) {
        return folder(topic.name()) + "/" + Layout.padded(id) + ".json";
    }
}

package io.weir.sources.registry;

import io.weir.lake.Lake;
import io.weir.lake.store.Store;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.TopicSchemas;
import io.weir.lake.topic.Topics;
import io.weir.views.Tables;
import io.weir.views.schema.PayloadSchema;
import io.weir.views.schema.PayloadType;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds each topic's registry, and brings schemas from there into the topic. Its calls block. */
public final class Registries {
    private final Store store;
    private final @Nullable RegistryLogin login;
    private final LakeRegistry own;

    public Registries(Store store, @Nullable RegistryLogin login) {
        this.store = store;
        this.login = login;
        this.own = new LakeRegistry(store);
    }

    public LakeRegistry own() {
        return own;
    }

    public Registry of(TopicDefinition topic) {
        String url = topic.inputOrDefault().registry();
        return url == null
                ? own
                : new RemoteRegistry(url, login != null && login.url().equals(url) ? login : null);
    }

    /**
     * The schema that an id has in a topic. It is in the lake when this returns.
     *
     * @throws IllegalArgumentException if it is one that Weir cannot read
     */
    public Optional<PayloadSchema> keep(TopicDefinition topic, int id) throws IOException {
        TopicSchemas copies = new TopicSchemas(store, topic);
        Optional<SchemaText> copy = copies.copy(id);
        Optional<SchemaText> found =
                copy.isPresent() || id < 1 ? copy : of(topic).schema(id);
        if (found.isEmpty() || copy.isPresent()) {
            return found.map(PayloadSchema::cached);
        }
        return Optional.of(PayloadSchema.cached(
                copies.keep(id, PayloadSchema.cached(found.get()).source())));
    }

    /**
     * As {@link Tables#declaring}. If stored messages get their format or their automatic table only now, it reads them all, for
     * the schemas that they name.
     */
    public Topics.Change declaring(Lake lake, TopicDefinition declared) throws IOException {
        Topics.Change plain = Tables.declaring(declared);
        TopicDefinition before = lake.topics().latest(declared.name()).orElse(null);
        boolean framed = declared.payloadFormat().needsSchema()
                && declared.inputOrDefault().schemas() == null;
        boolean converts = before != null
                && !before.payloadFormat().hasPaths()
                && declared.payloadFormat().hasPaths();
        boolean takesOver = before != null
                && framed
                && Tables.of(before).declaresRecords()
                && !Tables.of(declared).declaresRecords();
        if (!converts && !takesOver) {
            return plain;
        }
        List<PayloadType> types = new SchemaScan(this, declared, framed).run(lake);
        return stored -> {
            TopicDefinition topic = plain.apply(stored);
            for (PayloadType type : types) {
                topic = Tables.following(topic, type);
            }
            return topic;
        };
    }
}

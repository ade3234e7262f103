package io.weir.lake.topic;

import io.weir.lake.chain.Chain;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.layout.Layout;
import io.weir.lake.layout.TopicName;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The definitions of a lake's topics. */
public final class Topics {
    /** One create-only claim for each SQL name, so that of two colliding topics only one can ever exist. */
    private static final String NAMES = Layout.PRIVATE + "/names";

    private final Store store;

    /** A first definition stays. Asking a bucket for each again would make a list of many topics take seconds. */
    private final Set<String> defined = ConcurrentHashMap.newKeySet();

    public Topics(Store store) {
        this.store = store;
    }

    /** Every topic that has a definition and is not removed, sorted. */
    public List<String> names() throws IOException {
        List<String> folders = store.folders(Layout.PRIVATE_TOPICS);
        Set<String> claimed = store.list(NAMES).stream().map(Store.Entry::path).collect(Collectors.toSet());
        Map<String, Long> rivals =
                folders.stream().collect(Collectors.groupingBy(TopicName::inSql, Collectors.counting()));
        List<String> names = new ArrayList<>();
        for (String name : folders) {
            // A removed topic has given up its claim, which spares the others the reading of their definitions.
            boolean certain = claimed.contains(namePath(TopicName.inSql(name)))
                    && Objects.equals(rivals.get(TopicName.inSql(name)), 1L);
            if (defined.contains(name) || definitions(name).has(1)) {
                defined.add(name);
                if (certain || !isRemoved(name)) {
                    names.add(name);
                }
            }
        }
        return names;
    }

    /** Whether there was such a topic, and its name is not used again. One whose definition is damaged is still there. */
    public boolean isRemoved(String topic) throws IOException {
        try {
            return definitions(topic)
                    .last()
                    .filter(last -> last.removedAt() != null)
                    .isPresent();
        } catch (CorruptLakeException damaged) {
            return false;
        }
    }

    /** The commit that ended the last topic of the same name before this one, or 0. */
    public long beganAfter(TopicDefinition definition) throws IOException {
        for (int number = definition.number() - 1; number > 0; number--) {
            Long removedAt = read(definition.name(), number).removedAt();
            if (removedAt != null) {
                return removedAt;
            }
        }
        return 0;
    }

    /** Takes a topic out of the lake's names, once this commit has ended it. */
    public void remove(String topic, long commit) throws IOException {
        for (Optional<TopicDefinition> last = latest(topic); last.isPresent(); last = latest(topic)) {
            store.delete(namePath(TopicName.inSql(topic)));
            if (definitions(topic).create(last.get().number() + 1L, last.get().removal(commit))) {
                return;
            }
        }
    }

    /** How many topics there are, without looking at each. */
    public int count() throws IOException {
        return store.list(NAMES).size();
    }

    /** Whether the topic has been neither changed nor removed since. */
    public boolean isLatest(TopicDefinition known) throws IOException {
        return !definitions(known.name()).has(known.number() + 1L);
    }

    /** The latest definition, if it is later than this one. */
    public Optional<TopicDefinition> after(TopicDefinition known) throws IOException {
        return isLatest(known) ? Optional.empty() : latest(known.name());
    }

    public Optional<TopicDefinition> latest(String topic) throws IOException {
        return definitions(topic)
                .last()
                .filter(last -> last.removedAt() == null)
                .map(TopicDefinition::interned);
    }

    public TopicDefinition read(String topic, int number) throws IOException {
        return definitions(topic).read(number).interned();
    }

    /** The topic whose SQL name this is, as in {@link TopicName#inSql}. */
    public Optional<String> withSqlName(String sqlName) throws IOException {
        return JsonRecords.read(store, namePath(sqlName), Name.class).map(Name::topic);
    }

    /**
     * Works out, without writing, the definition that {@link #define} would leave as the latest.
     *
     * @throws IllegalArgumentException with a message for the user, if the change is not allowed
     */
    public TopicDefinition plan(String topic, Change change) throws IOException {
        Optional<String> holder = withSqlName(TopicName.inSql(TopicName.check(topic)));
        if (holder.isPresent() && !holder.get().equals(topic)) {
            throw new IllegalArgumentException("topic " + topic + " would collide with topic " + holder.get()
                    + ": both are " + TopicName.inSql(topic) + " in SQL");
        }
        Optional<TopicDefinition> last = definitions(topic).last();
        TopicDefinition previous =
                last.filter(stored -> stored.removedAt() == null).orElse(null);
        TopicDefinition wanted = change.apply(previous);
        if (previous == null) {
            return wanted.withNumber(last.map(TopicDefinition::number).orElse(0) + 1);
        }
        if (wanted.partitions() != previous.partitions()) {
            throw new IllegalArgumentException("topic " + topic + " has " + previous.partitions()
                    + " partitions in the lake and cannot change to " + wanted.partitions()
                    + ", because keys would lose their order; use a new topic");
        }
        if (wanted.payloadFormat() != previous.payloadFormat()
                && previous.payloadFormat() != TopicDefinition.PayloadFormat.BYTES) {
            throw new IllegalArgumentException("topic " + topic + " has format "
                    + previous.payloadFormat().label() + " in the lake and cannot change to "
                    + wanted.payloadFormat().label() + "; use a new topic");
        }
        if (previous.payloadFormat().needsSchema()
                && (previous.inputOrDefault().schemas() == null)
                        != (wanted.inputOrDefault().schemas() == null)) {
            throw new IllegalArgumentException(
                    "topic " + topic + " has " + (previous.inputOrDefault().schemas() == null ? "framed" : "bare")
                            + " payloads in the lake, so it can neither gain nor lose a schema_file; use a new topic");
        }
        if (previous.payloadFormat().needsSchema()
                && (previous.inputOrDefault().registry() == null)
                        != (wanted.inputOrDefault().registry() == null)) {
            throw new IllegalArgumentException("topic " + topic + " cannot change between Weir's registry and another,"
                    + " as the ids in its messages would name other schemas; use a new topic");
        }
        boolean unchanged =
                Arrays.equals(JsonRecords.encode(wanted.withNumber(previous.number())), JsonRecords.encode(previous));
        return unchanged ? previous : wanted.withNumber(previous.number() + 1);
    }

    /** Makes or changes a topic. A change that changes nothing writes nothing. */
    public TopicDefinition define(String topic, Change change) throws IOException {
        Chain<TopicDefinition> definitions = definitions(topic);
        while (true) {
            TopicDefinition planned = plan(topic, change);
            if (planned.number() <= definitions.lastNumber()) {
                TopicDefinition stored = definitions.read(planned.number());
                if (Arrays.equals(JsonRecords.encode(stored), JsonRecords.encode(planned))) {
                    return stored;
                }
            } else if (store.create(namePath(TopicName.inSql(topic)), JsonRecords.encode(new Name(topic)))
                    && definitions.create(planned.number(), planned)) {
                return planned;
            }
        }
    }

    private Chain<TopicDefinition> definitions(String topic) {
        return new Chain<>(store, Layout.privateTopic(topic) + "/definitions", TopicDefinition.class);
    }

    private static String namePath(String sqlName) {
        return NAMES + "/" + TopicName.check(sqlName) + ".json";
    }

    /** Gives the wanted definition from the stored one. It is asked again if another writer comes first. */
    public interface Change {
        TopicDefinition apply(@Nullable TopicDefinition stored);
    }

    record Name(String topic) {}
}

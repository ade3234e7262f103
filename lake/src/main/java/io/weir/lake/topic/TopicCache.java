package io.weir.lake.topic;

import io.weir.lake.layout.TopicName;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Topics as they are now, for one look at the lake each while they do not change. Safe for many threads. */
public final class TopicCache {
    private final Topics topics;
    private final Map<String, Topic> known = new ConcurrentHashMap<>();

    public TopicCache(Topics topics) {
        this.topics = topics;
    }

    /** Nothing also for a name that no topic can have. */
    public Optional<Topic> find(String name) throws IOException {
        Topic cached = known.get(name);
        if (cached != null && topics.isLatest(cached.definition())) {
            return Optional.of(cached);
        }
        known.remove(name);
        Optional<TopicDefinition> latest = TopicName.isValid(name) ? topics.latest(name) : Optional.empty();
        if (latest.isEmpty()) {
            return Optional.empty();
        }
        Topic topic = new Topic(latest.get(), topics.beganAfter(latest.get()));
        known.put(name, topic);
        return Optional.of(topic);
    }

    /** @param beganAfter tells it from earlier topics of its name; see {@link Topics#beganAfter} */
    public record Topic(TopicDefinition definition, long beganAfter) {}
}

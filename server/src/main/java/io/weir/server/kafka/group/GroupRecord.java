package io.weir.server.kafka.group;

import static java.util.Objects.requireNonNull;

import io.weir.lake.group.KafkaGroupState;
import io.weir.lake.group.KafkaGroupState.Commit;
import io.weir.lake.group.KafkaGroupState.Membership;
import io.weir.lake.group.KafkaGroupState.TopicOffsets;
import io.weir.lake.topic.TopicCache;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** One group as the next save will have it. A batch of steps works on it, and sees each topic as it was at one time. */
final class GroupRecord {
    private final KafkaGroupState before;
    private final TopicCache catalog;
    private final Map<String, Optional<TopicCache.Topic>> seen = new HashMap<>();
    private final Map<String, TopicOffsets> topics = new TreeMap<>();
    Membership membership;

    GroupRecord(KafkaGroupState before, TopicCache catalog) {
        this.before = before;
        this.catalog = catalog;
        this.membership = before.membership();
        before.topics()
                .forEach((name, offsets) ->
                        topics.put(name, new TopicOffsets(offsets.beganAfter(), new TreeMap<>(offsets.partitions()))));
    }

    /** Those that it has offsets in, which may have been removed since. */
    List<String> topics() {
        return List.copyOf(topics.keySet());
    }

    /** None if there is no such topic. */
    int partitionsOf(String topic) throws IOException {
        return find(topic).map(found -> found.definition().partitions()).orElse(0);
    }

    /** By partition, to be read or changed. Offsets in an earlier topic of the name are dropped here. */
    Map<Integer, Commit> offsets(String topic) throws IOException {
        long beganAfter = find(topic).map(TopicCache.Topic::beganAfter).orElse(-1L);
        return topics.compute(
                        topic,
                        (name, known) -> known != null && known.beganAfter() == beganAfter
                                ? known
                                : new TopicOffsets(beganAfter, new TreeMap<>()))
                .partitions();
    }

    void clear() {
        topics.clear();
        membership = Membership.NONE;
    }

    private Optional<TopicCache.Topic> find(String topic) throws IOException {
        if (!seen.containsKey(topic)) {
            seen.put(topic, catalog.find(topic));
        }
        return requireNonNull(seen.get(topic));
    }

    KafkaGroupState state() {
        topics.values().removeIf(offsets -> offsets.partitions().isEmpty());
        return new KafkaGroupState(before.name(), membership, topics);
    }
}

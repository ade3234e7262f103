package io.weir.sinks.delivery;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Kafka's groups, which a reset moves where a topic has no group of its own of the name. */
public interface KafkaGroups {
    /** Blocks. Gives the new positions, or nothing if there is no such group in the topic. */
    Optional<List<Long>> move(String topic, String group, Map<Integer, Long> offsets) throws IOException;
}

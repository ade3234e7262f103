package io.weir.sinks.delivery;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.function.IOSupplier;

/** Kafka's groups, which a reset moves where a topic has no group of its own of the name. */
public interface KafkaGroups {
    /** Blocks. Gives the new positions, or nothing if there is no such group in the topic, which is told before any fault of the offsets. */
    Optional<List<Long>> move(String topic, String group, IOSupplier<Map<Integer, Long>> offsets) throws IOException;
}

package io.weir.server.kafka;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.common.primitives.Longs;
import io.weir.lake.Limits;
import io.weir.lake.manifest.Artifact;
import io.weir.lake.topic.Retention;
import io.weir.lake.topic.TopicDefinition;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.requests.DescribeConfigsResponse;

/** Kafka's settings of a topic, and what they are to Weir. Only retention has an effect; the others are kept and shown. */
final class TopicConfigs {
    private static final long MIN_RETENTION_MILLIS = 1000;

    private TopicConfigs() {}

    /** Throws an {@link ApiException} for what Kafka would refuse, or Weir cannot honour. */
    static TopicDefinition define(String name, int partitions, Map<String, String> config) {
        Set<String> known = knownNames();
        config.keySet().stream().filter(key -> !known.contains(key)).findFirst().ifPresent(key -> {
            throw new InvalidConfigurationException("there is no topic setting " + key);
        });
        if (!config.getOrDefault(TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG, "CreateTime")
                .equals("CreateTime")) {
            throw new InvalidConfigurationException(
                    "Weir keeps each record's own timestamp, so message.timestamp.type must be CreateTime");
        }
        String policy = config.getOrDefault(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE);
        if (!policy.matches("( *(compact|delete) *,?)*+")) {
            throw new InvalidConfigurationException("cleanup.policy must be delete, compact or both");
        }
        Long millis = Longs.tryParse(
                config.getOrDefault(TopicConfig.RETENTION_MS_CONFIG, "-1").strip());
        if (millis == null || millis < -1) {
            throw new InvalidConfigurationException("retention.ms must be a number of milliseconds, or -1");
        }
        boolean deletes = millis >= 0 && policy.contains(TopicConfig.CLEANUP_POLICY_DELETE);
        return new TopicDefinition(
                name,
                0,
                partitions,
                TopicDefinition.PayloadFormat.BYTES,
                null,
                true,
                true,
                JsonNodeFactory.instance.objectNode(),
                deletes
                        ? new Retention(
                                Duration.ofMillis(Math.max(MIN_RETENTION_MILLIS, millis)), null, null, null, null, null)
                        : null,
                null,
                null,
                config.isEmpty() ? null : config,
                null);
    }

    private static Set<String> knownNames() {
        Set<String> names = new HashSet<>();
        for (java.lang.reflect.Field constant : TopicConfig.class.getFields()) {
            try {
                if (constant.getName().endsWith("_CONFIG")) {
                    names.add((String) constant.get(null));
                }
            } catch (IllegalAccessException e) {
                throw new IllegalStateException(e);
            }
        }
        return names;
    }

    static List<Entry> ofTopic(TopicDefinition topic, Limits limits) {
        Map<String, Entry> entries = new TreeMap<>();
        Map.of(
                        TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE,
                        TopicConfig.COMPRESSION_TYPE_CONFIG, "uncompressed",
                        TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(limits.messageBytes()),
                        TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG, "CreateTime",
                        TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG, "1",
                        TopicConfig.RETENTION_BYTES_CONFIG, "-1",
                        TopicConfig.RETENTION_MS_CONFIG, "-1")
                .forEach((name, value) -> entries.put(name, new Entry(name, value, false)));
        Map<String, String> set = new HashMap<>();
        topic.retentionOrDefault()
                .of(Artifact.Kind.SEGMENT)
                .ifPresent(time -> set.put(TopicConfig.RETENTION_MS_CONFIG, Long.toString(time.toMillis())));
        set.putAll(Objects.requireNonNullElse(topic.kafkaConfig(), Map.of()));
        set.forEach((name, value) -> entries.put(name, new Entry(name, value, true)));
        return List.copyOf(entries.values());
    }

    static List<Entry> ofBroker(boolean createTopics, Limits limits) {
        return List.of(
                new Entry("auto.create.topics.enable", Boolean.toString(createTopics), false),
                new Entry("default.replication.factor", "1", false),
                new Entry("message.max.bytes", Integer.toString(limits.messageBytes()), false),
                new Entry("num.partitions", Integer.toString(TopicDefinition.DEFAULT_PARTITIONS), false));
    }

    /** @param set whether it is the topic's own, and not a default */
    record Entry(String name, String value, boolean set) {
        byte source() {
            return (set
                            ? DescribeConfigsResponse.ConfigSource.TOPIC_CONFIG
                            : DescribeConfigsResponse.ConfigSource.DEFAULT_CONFIG)
                    .id();
        }
    }
}

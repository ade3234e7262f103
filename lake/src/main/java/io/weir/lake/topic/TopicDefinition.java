package io.weir.lake.topic;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.weir.lake.chain.Checksummed;
import io.weir.lake.chain.Versioned;
import java.io.Serializable;
import java.lang.ref.WeakReference;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What a topic is. A change makes a new definition with the next number; none is ever rewritten.
 *
 * @param number from 1, or 0 while it is not stored
 * @param key the JSONPath of the key of a message that is published without one
 * @param segments whether segments are a public output; if not, they are kept privately for subscribers
 * @param tables the schema and the views, in a form that only the views module reads; {@code {}} for none
 * @param retention absent if everything is kept for ever
 * @param compaction absent if the job's own setting holds
 * @param input absent for {@link InputRules#STRICT}
 * @param kafkaConfig the settings that a Kafka client made it with, which are shown back to such clients
 * @param removedAt present if this only says that the topic was removed: the commit that ended it
 */
@Checksummed(format = 2)
public record TopicDefinition(
        String name,
        int number,
        int partitions,
        PayloadFormat payloadFormat,
        @Nullable String key,
        boolean segments,
        boolean raw,
        JsonNode tables,
        @Nullable Retention retention,
        @Nullable Compaction compaction,
        @Nullable InputRules input,
        @Nullable Map<String, String> kafkaConfig,
        @Nullable Long removedAt)
        implements Serializable, Versioned {
    public static final int DEFAULT_PARTITIONS = 4;
    public static final int MAX_PARTITIONS = 1024;
    private static final Map<TopicDefinition, WeakReference<TopicDefinition>> IN_USE = new WeakHashMap<>();

    /** A topic that keeps everything. */
    public TopicDefinition(
            String name,
            int number,
            int partitions,
            PayloadFormat payloadFormat,
            @Nullable String key,
            boolean segments,
            boolean raw,
            JsonNode tables) {
        this(name, number, partitions, payloadFormat, key, segments, raw, tables, null, null, null, null, null);
    }

    /** The topic that a first publish makes. */
    public static TopicDefinition defaults(String name) {
        return new TopicDefinition(
                name,
                0,
                DEFAULT_PARTITIONS,
                PayloadFormat.JSON,
                null,
                true,
                true,
                JsonNodeFactory.instance.objectNode());
    }

    public TopicDefinition withNumber(int newNumber) {
        return new TopicDefinition(
                name,
                newNumber,
                partitions,
                payloadFormat,
                key,
                segments,
                raw,
                tables,
                retention,
                compaction,
                input,
                kafkaConfig,
                removedAt);
    }

    public TopicDefinition withPartitions(int newPartitions) {
        return new TopicDefinition(
                name,
                number,
                newPartitions,
                payloadFormat,
                key,
                segments,
                raw,
                tables,
                retention,
                compaction,
                input,
                kafkaConfig,
                removedAt);
    }

    public TopicDefinition withTables(JsonNode newTables) {
        return new TopicDefinition(
                name,
                number,
                partitions,
                payloadFormat,
                key,
                segments,
                raw,
                newTables,
                retention,
                compaction,
                input,
                kafkaConfig,
                removedAt);
    }

    public TopicDefinition withPayloads(PayloadFormat format, @Nullable InputRules rules) {
        return new TopicDefinition(
                name,
                number,
                partitions,
                format,
                key,
                segments,
                raw,
                tables,
                retention,
                compaction,
                rules,
                kafkaConfig,
                removedAt);
    }

    TopicDefinition removal(long commit) {
        return new TopicDefinition(
                name,
                number + 1,
                partitions,
                payloadFormat,
                null,
                false,
                false,
                JsonNodeFactory.instance.objectNode(),
                null,
                null,
                null,
                null,
                commit);
    }

    public InputRules inputOrDefault() {
        return Objects.requireNonNullElse(input, InputRules.STRICT);
    }

    public Retention retentionOrDefault() {
        return Objects.requireNonNullElse(retention, Retention.FOR_EVER);
    }

    /** A reader of format 1 knows no merged files and no summaries, and would miss the rows of what is deleted. Nor would its views take NaN. */
    @Override
    public int formatNeeded() {
        return retentionOrDefault().replaced() == null
                        && retentionOrDefault().history() == null
                        && input == null
                        && !payloadFormat.needsSchema()
                        && removedAt == null
                ? 1
                : 2;
    }

    /** What a topic's payloads must be. */
    public enum PayloadFormat {
        JSON,
        BYTES,
        AVRO,
        PROTOBUF;

        /** Whether a payload is JSON text, so that a file or a body can be split into several. */
        public boolean isText() {
            return this == JSON;
        }

        /** Whether paths can find values in a payload. */
        public boolean hasPaths() {
            return this != BYTES;
        }

        /** Whether a payload can be read only with its schema. */
        public boolean needsSchema() {
            return hasPaths() && !isText();
        }

        @JsonValue
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private Object readResolve() {
        return interned();
    }

    /** Each operator has its own copy of the configuration and reads the lake's, and a thousand topics take 8 MB in each. */
    TopicDefinition interned() {
        synchronized (IN_USE) {
            return Objects.requireNonNullElse(
                    IN_USE.computeIfAbsent(this, WeakReference::new).get(), this);
        }
    }
}

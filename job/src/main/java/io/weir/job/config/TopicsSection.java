package io.weir.job.config;

import io.weir.lake.Limits;
import io.weir.lake.layout.TopicName;
import io.weir.lake.topic.Compaction;
import io.weir.lake.topic.InputRules;
import io.weir.lake.topic.Retention;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.TopicDefinition.PayloadFormat;
import io.weir.views.PublishValidator;
import io.weir.views.Tables;
import io.weir.views.yaml.YamlMap;
import io.weir.views.yaml.YamlNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads {@code topics}. */
final class TopicsSection {
    private TopicsSection() {}

    static List<TopicDefinition> read(Map<String, YamlNode> topics, Limits limits, @Nullable String registry) {
        Map<String, String> bySqlName = new HashMap<>();
        List<TopicDefinition> definitions = new ArrayList<>();
        topics.forEach((name, node) -> {
            try {
                TopicName.check(name);
            } catch (IllegalArgumentException e) {
                throw node.error(String.valueOf(e.getMessage()));
            }
            String rival = bySqlName.putIfAbsent(TopicName.inSql(name), name);
            if (rival != null) {
                throw node.error("topic " + name + " would collide with topic " + rival + ": both are "
                        + TopicName.inSql(name) + " in SQL");
            }
            if (definitions.size() == limits.topics()) {
                throw node.error("there are more than " + limits.topics() + " topics, which is limits.topics");
            }
            definitions.add(topic(name, node.in("topic " + name), registry));
        });
        return List.copyOf(definitions);
    }

    private static TopicDefinition topic(String name, YamlNode node, @Nullable String registry) {
        YamlMap topic = node.map(
                "partitions",
                "format",
                "schema_file",
                "message",
                "registry",
                "key",
                "keep_headers",
                "allow_nan",
                "outputs",
                "retention",
                "compaction",
                "schema",
                "schema_version",
                "views");
        TopicDefinition defaults = TopicDefinition.defaults(name);
        PayloadFormat format = topic.find("format")
                .map(value -> value.choice(PayloadFormat.class))
                .orElse(defaults.payloadFormat());
        SchemaKeys.checkFit(topic, format);
        List<String> outputs = topic.find("outputs")
                .map(list -> list.list().stream()
                        .map(output -> output.oneOf("segments", "raw"))
                        .toList())
                .orElse(List.of("segments", "raw"));
        return new TopicDefinition(
                name,
                0,
                topic.find("partitions")
                        .map(value -> value.integer(1, TopicDefinition.MAX_PARTITIONS))
                        .orElse(defaults.partitions()),
                format,
                topic.find("key")
                        .map(path -> path.as(PublishValidator::checkKeyPath))
                        .orElse(null),
                outputs.contains("segments"),
                outputs.contains("raw"),
                Tables.read(
                                topic.find("schema").orElse(null),
                                topic.find("schema_version").orElse(null),
                                topic.find("views").orElse(null))
                        .toJson(),
                topic.find("retention")
                        .map(TopicsSection::retention)
                        .filter(times -> !times.equals(Retention.FOR_EVER))
                        .orElse(null),
                topic.find("compaction").map(TopicsSection::compaction).orElse(null),
                input(topic, format, registry),
                null,
                null);
    }

    private static @Nullable InputRules input(YamlMap topic, PayloadFormat format, @Nullable String registry) {
        Optional<SchemaText> bare = SchemaKeys.bareSchema(topic, format);
        InputRules rules = new InputRules(
                topic.find("keep_headers").map(YamlNode::list).orElse(List.of()).stream()
                        .map(TopicsSection::keptHeader)
                        .toList(),
                topic.find("allow_nan").map(YamlNode::bool).orElse(false),
                topic.find("registry")
                        .map(node -> SchemaKeys.url(node.map("url")))
                        .orElse(format.hasPaths() && bare.isEmpty() ? registry : null),
                bare.map(List::of).orElse(null));
        return rules.equals(InputRules.STRICT) ? null : rules;
    }

    private static String keptHeader(YamlNode node) {
        String name = node.text();
        if (!name.matches("[A-Za-z0-9][\\w.-]*")) {
            throw node.error("keep_headers: \"" + name + "\" is not the name of an HTTP header");
        }
        if (InputRules.isCredential(name)) {
            throw node.error("keep_headers: " + name + " holds a credential, which must not be stored");
        }
        return name;
    }

    /** Of a topic, or of the whole job. */
    static Compaction compaction(YamlNode node) {
        if (node.isScalar() && !node.isNull()) {
            if (!node.text().equals("off")) {
                throw node.error("compaction: expected keys with values, such as {target: 128MiB}, or off");
            }
            return Compaction.OFF;
        }
        YamlMap keys = node.map("target");
        long target = keys.find("target").map(YamlNode::bytes).orElse(Compaction.DEFAULT.targetBytes());
        if (target < 1 << 10 || target > 1L << 30) {
            throw keys.error("target", "target: must be from 1KiB to 1GiB");
        }
        return new Compaction(true, target);
    }

    private static Retention retention(YamlNode node) {
        YamlMap kinds = node.map("segments", "raw", "views", "rejects", "replaced", "history");
        return new Retention(
                time(kinds, "segments"),
                time(kinds, "raw"),
                time(kinds, "views"),
                time(kinds, "rejects"),
                time(kinds, "replaced"),
                time(kinds, "history"));
    }

    private static @Nullable Duration time(YamlMap kinds, String kind) {
        Duration time = kinds.find(kind).map(YamlNode::duration).orElse(null);
        if (time != null && time.toSeconds() < 1) {
            throw kinds.error(
                    kind, "retention of " + kind + " must be at least 1s; leave it out to keep them for ever");
        }
        return time;
    }
}

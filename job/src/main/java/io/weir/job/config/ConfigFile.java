package io.weir.job.config;

import io.weir.lake.Limits;
import io.weir.lake.store.StoreLocation;
import io.weir.lake.topic.Compaction;
import io.weir.views.yaml.ConfigException;
import io.weir.views.yaml.Quantities;
import io.weir.views.yaml.YamlMap;
import io.weir.views.yaml.YamlNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** A configuration file that was read and checked. Each mistake is a {@link ConfigException} with its file and line. */
public final class ConfigFile {
    private static final int MAX_PARALLELISM = 1024;

    private final YamlNode root;
    private final Map<String, YamlNode> topics;
    private final Config config;

    private ConfigFile(YamlNode root, Map<String, String> environment) {
        this.root = root;
        YamlMap keys = root.map(
                "lake",
                "s3",
                "listen",
                "http",
                "kafka",
                "commit_interval",
                "resend_window",
                "parallelism",
                "create_topics",
                "auth",
                "tls",
                "limits",
                "compaction",
                "registry",
                "topics");
        StoreLocation lake = LakeSection.read(keys, environment);
        DoorSections door = DoorSections.read(keys);
        Optional<YamlMap> parallelism =
                keys.find("parallelism").map(node -> node.in("parallelism").map("ingest", "write"));
        Limits limits = keys.find("limits").map(LimitsSection::read).orElse(Limits.DEFAULTS);
        topics = keys.find("topics").map(YamlNode::entries).orElse(Map.of());
        Optional<YamlMap> registry =
                keys.find("registry").map(node -> node.in("registry").map("url", "username", "password"));
        config = new Config(
                lake,
                door.grpc(),
                door.http(),
                door.kafka(),
                door.auth(),
                door.tls(),
                door.allowedOrigins(),
                duration(keys, "commit_interval", "10ms", "24h").orElse(Duration.ofSeconds(60)),
                duration(keys, "resend_window", "1s", "365d").orElse(Duration.ofHours(24)),
                tasks(parallelism, "ingest", 1),
                tasks(parallelism, "write", 2),
                keys.find("create_topics").map(YamlNode::bool).orElse(true),
                limits,
                keys.find("compaction").map(TopicsSection::compaction).orElse(Compaction.DEFAULT),
                registry.flatMap(SchemaKeys::login).orElse(null),
                TopicsSection.read(topics, limits, registry.map(SchemaKeys::url).orElse(null)));
    }

    public static Config load(Path file, Map<String, String> environment) {
        return read(file, environment).config();
    }

    public static ConfigFile read(Path file, Map<String, String> environment) {
        if (Files.notExists(file)) {
            throw new ConfigException(file + ": no such file; name the configuration with --config,"
                    + " or start one with the line \"lake: ./lake\"");
        }
        return new ConfigFile(YamlNode.read(file, environment), environment);
    }

    public Config config() {
        return config;
    }

    /** Blames a topic's line for a problem found later, such as a change that the lake's definition does not allow. */
    public ConfigException error(String topic, String problem) {
        return topics.getOrDefault(topic, root).error(problem);
    }

    private static Optional<Duration> duration(YamlMap keys, String key, String least, String most) {
        return keys.find(key).map(node -> {
            Duration value = node.duration();
            if (value.compareTo(Quantities.duration(least)) < 0 || value.compareTo(Quantities.duration(most)) > 0) {
                throw node.error(key + ": must be from " + least + " to " + most);
            }
            return value;
        });
    }

    private static int tasks(Optional<YamlMap> parallelism, String key, int fallback) {
        return parallelism
                .flatMap(map -> map.find(key))
                .map(node -> node.integer(1, MAX_PARALLELISM))
                .orElse(fallback);
    }
}

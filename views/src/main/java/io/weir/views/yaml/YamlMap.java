package io.weir.views.yaml;

import java.util.Map;
import java.util.Optional;

/** A mapping whose keys were checked against the valid ones. */
public final class YamlMap {
    private final YamlNode node;
    private final Map<String, YamlNode> entries;

    YamlMap(YamlNode node, Map<String, YamlNode> entries) {
        this.node = node;
        this.entries = entries;
    }

    public Optional<YamlNode> find(String key) {
        return Optional.ofNullable(entries.get(key));
    }

    public YamlNode require(String key) {
        return find(key).orElseThrow(() -> node.error("the key \"" + key + "\" is missing"));
    }

    /** An error at the line of the key, or of the mapping if it lacks the key. */
    public ConfigException error(String key, String problem) {
        return entries.getOrDefault(key, node).error(problem);
    }
}

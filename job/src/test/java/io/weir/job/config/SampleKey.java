package io.weir.job.config;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A key in a sound configuration, and what the editor's schema says of it.
 *
 * @param rules the key's part of the schema, and all the parts that it refers to or offers as alternatives
 */
record SampleKey(JsonNode config, JsonPointer place, List<JsonNode> rules) {
    /** Each key that the schema names, at its first use in the configuration. */
    static List<SampleKey> all(JsonNode schema, JsonNode config) {
        List<SampleKey> keys = new ArrayList<>();
        new SampleKey(config, JsonPointer.empty(), expand(schema, schema))
                .collect(schema, keys, Collections.newSetFromMap(new IdentityHashMap<>()));
        return keys;
    }

    private void collect(JsonNode schema, List<SampleKey> keys, Set<JsonNode> seen) {
        JsonNode value = config.at(place);
        for (JsonNode rule : rules) {
            for (Map.Entry<String, JsonNode> member : value.properties()) {
                JsonNode named = rule.path("properties").path(member.getKey());
                JsonNode inner = named.isMissingNode() ? rule.path("additionalProperties") : named;
                SampleKey key = new SampleKey(config, place.appendProperty(member.getKey()), expand(schema, inner));
                if (!named.isMissingNode() && seen.add(named)) {
                    keys.add(key);
                }
                key.collect(schema, keys, seen);
            }
            for (int index = 0; value.isArray() && index < value.size(); index++) {
                new SampleKey(config, place.appendIndex(index), expand(schema, rule.path("items")))
                        .collect(schema, keys, seen);
            }
        }
    }

    private static List<JsonNode> expand(JsonNode schema, JsonNode rule) {
        List<JsonNode> rules = new ArrayList<>();
        if (rule.isObject()) {
            rules.add(rule);
            if (rule.has("$ref")) {
                rules.addAll(expand(schema, schema.at(rule.get("$ref").asText().substring(1))));
            }
            rule.path("allOf").forEach(part -> rules.addAll(expand(schema, part)));
            rule.path("anyOf").forEach(part -> rules.addAll(expand(schema, part)));
        }
        return rules;
    }

    /** What the rules say under a keyword, such as {@code minimum}. */
    List<JsonNode> stated(String keyword) {
        return rules.stream()
                .filter(rule -> rule.has(keyword))
                .map(rule -> rule.get(keyword))
                .toList();
    }

    /** The configuration with another value here, or with none. It leaves out other sections, which are slow to load. */
    JsonNode with(@Nullable JsonNode value) {
        ObjectNode changed = config.<ObjectNode>deepCopy().retain("lake", place.getMatchingProperty());
        if (!place.toString().matches("/topics/\\w+/views.*")) {
            changed.path("topics").forEach(topic -> ((ObjectNode) topic).remove("views"));
        }
        ObjectNode mapping = (ObjectNode) changed.at(place.head());
        String name = place.last().getMatchingProperty();
        if (value == null) {
            mapping.remove(name);
        } else {
            mapping.set(name, value);
        }
        return changed;
    }
}

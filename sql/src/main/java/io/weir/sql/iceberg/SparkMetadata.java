package io.weir.sql.iceberg;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.weir.views.type.Table;
import java.io.IOException;
import java.util.List;

/** A table's metadata as Spark can read it. Files are matched by field id, so a column can be renamed or left out. */
final class SparkMetadata {
    private static final ObjectMapper JSON = new ObjectMapper();

    private SparkMetadata() {}

    static String of(String metadata) throws IOException {
        JsonNode root = JSON.readTree(metadata);
        List<String> names = root.path("schemas").findValuesAsText("name");
        String alias = "_topic_partition";
        while (names.stream().anyMatch(alias::equalsIgnoreCase)) {
            alias += "_";
        }
        for (JsonNode schema : root.path("schemas")) {
            for (JsonNode column : schema.path("fields")) {
                if (column.path("id").asInt() == Table.PARTITION.id()) {
                    ((ObjectNode) column).put("name", alias);
                }
            }
            leaveOutTimes(schema);
        }
        return root.toString();
    }

    /**
     * Returns whether nothing of the type is left. A time cannot pass as a long: both of Iceberg's readers for Spark fail at the
     * annotation that the files have, whatever the table says.
     */
    private static boolean leaveOutTimes(JsonNode type) {
        if (type.path("fields") instanceof ArrayNode fields) {
            return fields.removeIf(field -> leaveOutTimes(field.path("type"))).isEmpty();
        }
        return type.isObject()
                ? leaveOutTimes(type.path(type.has("element") ? "element" : "value"))
                : type.asText().equals("time");
    }
}

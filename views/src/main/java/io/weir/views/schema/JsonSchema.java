package io.weir.views.schema;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.TextNode;
import io.weir.lake.topic.SchemaText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A JSON Schema. It is kept for the clients that check payloads by it, and Weir itself reads those without it. */
final class JsonSchema extends PayloadSchema {
    static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private final JsonNode schema;

    JsonSchema(SchemaText source) throws IOException {
        super(source);
        this.schema = JSON.readTree(source.text());
        if (!schema.isObject() && !schema.isBoolean()) {
            throw new IllegalArgumentException("it must be an object, or true or false");
        }
    }

    @Override
    public String canonical() {
        return schema.toString();
    }

    @Override
    PayloadType type(List<Integer> indexes) {
        throw new UnsupportedOperationException("JSON is read without its schema");
    }

    /** It judges by types, enums, properties and items, also in definitions. */
    @Override
    public List<String> problemsReading(PayloadSchema writer) {
        List<String> problems = new ArrayList<>();
        compare(schema, ((JsonSchema) writer).schema, "#", problems);
        return problems;
    }

    private static void compare(JsonNode read, JsonNode written, String place, List<String> problems) {
        Set<JsonNode> types = values(read.path("type"));
        if (types.contains(TextNode.valueOf("number"))) {
            types.add(TextNode.valueOf("integer"));
        }
        if (narrows(types, values(written.path("type")))
                || narrows(values(read.path("enum")), values(written.path("enum")))) {
            problems.add("TYPE_NARROWED at " + place);
        }
        values(read.path("required")).stream()
                .filter(name -> !values(written.path("required")).contains(name)
                        && !read.path("properties").path(name.asText()).has("default"))
                .forEach(name -> problems.add("REQUIRED_PROPERTY_ADDED at " + place + ": " + name));
        if (isClosed(read)
                && (!isClosed(written)
                        || written.path("properties")
                                .propertyStream()
                                .anyMatch(each -> !read.path("properties").has(each.getKey())))) {
            problems.add("PROPERTY_NO_LONGER_ALLOWED at " + place);
        }
        for (String keyword : List.of("properties", "definitions", "$defs")) {
            read.path(keyword)
                    .propertyStream()
                    .filter(each -> written.path(keyword).has(each.getKey()))
                    .forEach(each -> compare(
                            each.getValue(),
                            written.path(keyword).path(each.getKey()),
                            place + "/" + keyword + "/" + each.getKey(),
                            problems));
        }
        if (read.has("items") && written.has("items")) {
            compare(read.path("items"), written.path("items"), place + "/items", problems);
        }
    }

    private static boolean isClosed(JsonNode schema) {
        return !schema.path("additionalProperties").asBoolean(true);
    }

    /** With no values, anything is allowed. */
    private static boolean narrows(Set<JsonNode> read, Set<JsonNode> written) {
        return !read.isEmpty() && (written.isEmpty() || !read.containsAll(written));
    }

    private static Set<JsonNode> values(JsonNode oneOrMany) {
        return (oneOrMany.isTextual() ? Stream.of(oneOrMany) : oneOrMany.valueStream())
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }
}

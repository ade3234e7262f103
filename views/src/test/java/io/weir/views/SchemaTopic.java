package io.weir.views;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.weir.lake.chain.JsonRecords;
import io.weir.lake.layout.Layout;
import io.weir.lake.message.BatchBuilder;
import io.weir.lake.message.Headers;
import io.weir.lake.message.MessageSlices;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.lake.topic.TopicDefinition.PayloadFormat;
import io.weir.lake.topic.TopicSchemas;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonPath;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.schema.Excerpt;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.PayloadSchema;
import io.weir.views.schema.PayloadType;
import io.weir.views.schema.SchemaSource;
import io.weir.views.type.Table;
import io.weir.views.type.Type;
import io.weir.views.type.TypeText;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A topic of framed payloads, with a registry in memory, whose messages go through the check on publish and into files. */
final class SchemaTopic implements SchemaSource {
    private static final ObjectMapper MAPPER = new ObjectMapper();

    final TestLake lake;
    TopicDefinition definition;
    private final Map<Integer, PayloadSchema> schemas = new HashMap<>();
    private long offset;

    SchemaTopic(Path folder, PayloadFormat format, String yaml) {
        this.lake = new TestLake(folder);
        this.definition = TestLake.topic(yaml).withPayloads(format, null);
    }

    int register(SchemaText schema) throws IOException {
        int id = schemas.size() + 1;
        schemas.put(id, PayloadSchema.parse(new TopicSchemas(lake.staging.store(), definition).keep(id, schema)));
        return id;
    }

    int avro(String schema) throws IOException {
        return register(new SchemaText(SchemaText.Language.AVRO, schema.replace('\'', '"')));
    }

    int proto(String text) throws IOException {
        return register(new SchemaText(SchemaText.Language.PROTOBUF, text));
    }

    @Override
    public Optional<PayloadSchema> find(int id) {
        return Optional.ofNullable(schemas.get(id));
    }

    @Override
    public void admit(PayloadType type) {
        definition = Tables.following(definition, type);
    }

    /** Why the payload is refused, or null. */
    String refusal(byte[] payload) {
        PublishValidator.Refusal refusal = PublishValidator.of(definition, null, 256, this)
                .check(new MessageSlices().set(null, Headers.encode(Map.of()), payload));
        return refusal == null ? null : refusal.reason();
    }

    String jsonOrRefusal(byte[] payload) {
        try {
            Slice json = new PayloadDecoder(definition, this).decode(payload, 0, payload.length, 1);
            return new String(json.bytes(), json.start(), json.length(), StandardCharsets.UTF_8);
        } catch (MismatchException e) {
            return e.reason();
        }
    }

    /** The check reads only what a key needs, and must still refuse what a view could not read, and find the same key. */
    void assertExcerptIsLikeTheWhole(byte[] payload, String member, int maxDepth) {
        assertThat(outcome(
                        payload,
                        member,
                        Excerpt.of(JsonPath.of(member), maxDepth).orElseThrow(),
                        maxDepth))
                .as("%s of %s", member, HexFormat.of().formatHex(payload))
                .isEqualTo(outcome(payload, member, null, maxDepth));
    }

    private Object outcome(byte[] payload, String member, Excerpt excerpt, int maxDepth) {
        try {
            Slice json = new PayloadDecoder(definition, this).check(payload, 0, payload.length, 1, excerpt);
            new JsonIndex(new JsonProjection(), maxDepth).read(json.bytes(), json.start(), json.length());
            return MAPPER.readTree(json.bytes(), json.start(), json.length()).path(member);
        } catch (MismatchException | IOException e) {
            return e.getMessage();
        }
    }

    void write(byte[] key, List<byte[]> payloads) throws Exception {
        BatchBuilder batch = new BatchBuilder(0, 1024);
        for (byte[] payload : payloads) {
            assertThat(refusal(payload)).isNull();
            batch.add(key, Map.of(), payload);
        }
        lake.write(
                JsonRecords.decode("definition", JsonRecords.encode(definition), TopicDefinition.class),
                batch.build(offset, TestLake.INGESTED_AT));
        offset += payloads.size();
    }

    Table records() {
        return Tables.of(definition).active().stream()
                .filter(table -> table.view().equals("records"))
                .findAny()
                .orElseThrow();
    }

    /** Its version and its own columns. */
    String columns() {
        return "v" + records().version() + " "
                + records().columns().stream()
                        .filter(column -> !column.name().startsWith("_"))
                        .map(column -> column.name() + " " + TypeText.of(column.type()))
                        .collect(Collectors.joining(", "));
    }

    /** DuckDB's reading of {@code records}, as JSON with bytes in hex. */
    List<JsonNode> rows() throws Exception {
        String select = records().columns().stream()
                .filter(column -> !column.name().startsWith("_"))
                .map(column -> '"' + column.name() + "\" := " + exact('"' + column.name() + '"', column.type(), 0))
                .collect(Collectors.joining(", "));
        List<JsonNode> rows = new ArrayList<>();
        for (String row : lake.query("select to_json(struct_pack(" + select + ")) from {"
                + Layout.viewFolder("records", records().version()) + "} order by _offset")) {
            rows.add(MAPPER.readTree(row));
        }
        return rows;
    }

    /** Every scalar as text that loses nothing. */
    private static String exact(String value, Type type, int depth) {
        String each = "x" + depth;
        if (type instanceof Type.ListOf list) {
            return "list_transform(" + value + ", lambda " + each + ": "
                    + exact(each, list.element().type(), depth + 1) + ")";
        }
        if (type instanceof Type.MapOf map) {
            return "map_from_entries(list_transform(map_entries(" + value + "), lambda " + each + ": {k: " + each
                    + ".key, v: " + exact(each + ".value", map.value().type(), depth + 1) + "}))";
        }
        if (type instanceof Type.Row row) {
            return "if(" + value + " is null, null, struct_pack("
                    + row.fields().stream()
                            .map(field -> '"' + field.name() + "\" := "
                                    + exact(value + "['" + field.name() + "']", field.type(), depth))
                            .collect(Collectors.joining(", "))
                    + "))";
        }
        return Map.of(
                        Type.Scalar.BYTES, "lower(hex(%s))",
                        Type.Scalar.TIMESTAMP, "epoch_us(%s)::varchar",
                        Type.Scalar.TIME, "epoch_us(%s)::varchar",
                        Type.Scalar.DATE, "(%s - date '1970-01-01')::varchar",
                        Type.Scalar.FLOAT, "'~' || %s::double::varchar",
                        Type.Scalar.DOUBLE, "'~' || %s::varchar")
                .getOrDefault(type, "%s::varchar")
                .formatted(value);
    }

    /** DuckDB spells a double in its own way, so it is compared by its value. */
    static JsonNode plain(JsonNode node) {
        if (node.isTextual() && node.asText().startsWith("~")) {
            return TextNode.valueOf("~"
                    + Double.parseDouble(node.asText()
                            .substring(1)
                            .replaceAll("-?nan", "NaN")
                            .replace("inf", "Infinity")));
        }
        if (node instanceof ObjectNode members) {
            members.properties().forEach(member -> member.setValue(plain(member.getValue())));
        } else if (node instanceof ArrayNode items) {
            IntStream.range(0, items.size()).forEach(index -> items.set(index, plain(items.get(index))));
        }
        return node;
    }
}

package io.weir.sources.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Enums;
import io.weir.lake.topic.SchemaText;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A schema as clients and registries exchange it, with others only named. */
public record SchemaRequest(SchemaText.Language language, String text, List<Reference> references) {
    /** Throws {@link RegistryException} unless it has the members of one. */
    public static SchemaRequest fromJson(JsonNode json) throws RegistryException {
        String type = json.path("schemaType").asText("AVRO");
        SchemaText.Language language = Enums.getIfPresent(SchemaText.Language.class, type.isEmpty() ? "AVRO" : type)
                .orNull();
        if (language == null || !json.path("schema").isTextual()) {
            throw new RegistryException(
                    RegistryException.Code.INVALID_SCHEMA,
                    language == null
                            ? "schemaType must be AVRO, PROTOBUF or JSON"
                            : "the member schema must be a string");
        }
        if (json.path("references").size() > SchemaText.MAX_IMPORTS) {
            throw tooManyReferences();
        }
        return new SchemaRequest(
                language,
                json.path("schema").asText(),
                json.path("references")
                        .valueStream()
                        .map(each -> new Reference(
                                each.path("name").asText(),
                                each.path("subject").asText(),
                                each.path("version").asInt()))
                        .toList());
    }

    public ObjectNode toJson() {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("schemaType", language.name())
                .put("schema", text);
        references.forEach(each -> json.withArray("references")
                .addObject()
                .put("name", each.name)
                .put("subject", each.subject)
                .put("version", each.version));
        return json;
    }

    /** With the text of all that it refers to, directly or not. */
    SchemaText resolve(Versions versions) throws IOException, RegistryException {
        Map<Reference, SchemaText.Import> imports = new LinkedHashMap<>();
        gather(versions, new HashSet<>(), imports);
        return new SchemaText(
                language, text, imports.values().stream().distinct().toList(), null);
    }

    private void gather(Versions versions, Set<Reference> met, Map<Reference, SchemaText.Import> done)
            throws IOException, RegistryException {
        for (Reference reference : references) {
            if (done.containsKey(reference)) {
                continue;
            }
            if (!met.add(reference)) {
                throw new RegistryException(
                        RegistryException.Code.INVALID_SCHEMA,
                        "its references go round in a cycle, through subject " + reference.subject);
            }
            if (met.size() > SchemaText.MAX_IMPORTS
                    || done.values().stream()
                                    .mapToLong(each -> each.text().length())
                                    .sum()
                            > SchemaText.MAX_CHARS) {
                throw tooManyReferences();
            }
            SchemaRequest other = versions.find(reference)
                    .orElseThrow(() -> new RegistryException(
                            RegistryException.Code.INVALID_SCHEMA,
                            "it refers to version " + reference.version + " of subject " + reference.subject
                                    + ", which does not exist"));
            other.gather(versions, met, done);
            done.put(reference, new SchemaText.Import(reference.name, other.text));
        }
    }

    private static RegistryException tooManyReferences() {
        return new RegistryException(
                RegistryException.Code.INVALID_SCHEMA,
                "a schema may refer to " + SchemaText.MAX_IMPORTS + " others, of " + SchemaText.MAX_CHARS
                        + " characters together");
    }

    /** @param name by which the schema knows the other */
    public record Reference(String name, String subject, int version) {}

    interface Versions {
        Optional<SchemaRequest> find(Reference reference) throws IOException;
    }
}

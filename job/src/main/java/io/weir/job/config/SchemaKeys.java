package io.weir.job.config;

import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition.PayloadFormat;
import io.weir.sources.registry.RegistryLogin;
import io.weir.views.schema.PayloadSchema;
import io.weir.views.schema.ProtoFiles;
import io.weir.views.yaml.YamlMap;
import io.weir.views.yaml.YamlNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the keys that say where payloads' schemas are: {@code registry}, {@code schema_file} and {@code message}. */
final class SchemaKeys {
    private SchemaKeys() {}

    /** Refuses a topic's keys that its format has no use for. */
    static void checkFit(YamlMap topic, PayloadFormat format) {
        refuse(
                topic,
                format,
                !format.hasPaths(),
                "JSON payloads",
                "key",
                "schema",
                "schema_version",
                "views",
                "registry");
        refuse(topic, format, !format.isText(), "JSON payloads", "allow_nan");
        refuse(topic, format, !format.needsSchema(), "format avro or protobuf", "schema_file");
        refuse(topic, format, format != PayloadFormat.PROTOBUF, "format protobuf", "message");
        boolean bare = topic.find("schema_file").isPresent();
        if (bare && topic.find("registry").isPresent()) {
            throw topic.error(
                    "registry", "a topic's payloads have its schema_file or name a schema in a registry, not both");
        }
        if (format == PayloadFormat.PROTOBUF && bare != topic.find("message").isPresent()) {
            throw topic.error(
                    bare ? "schema_file" : "message",
                    "schema_file and message go together: the file, and the name of the payloads' type in it");
        }
    }

    private static void refuse(YamlMap topic, PayloadFormat format, boolean unfit, String need, String... keys) {
        for (String key : keys) {
            if (unfit && topic.find(key).isPresent()) {
                throw topic.error(
                        key, "\"" + key + "\" needs " + need + ", and this topic has format " + format.label());
            }
        }
    }

    /** With no slash at its end. */
    static String url(YamlMap registry) {
        YamlNode url = registry.require("url");
        // The text is not shown, as it may hold a password.
        if (!url.text().matches("https?://([A-Za-z0-9.-]+|\\[[\\p{XDigit}:.]+])(:\\d{1,5})?(/[\\w./~-]*)?")) {
            throw url.error(
                    "url: expected an address such as https://registry.example.com:8081, with no login or query in it");
        }
        return url.text().replaceAll("/+$", "");
    }

    static Optional<RegistryLogin> login(YamlMap registry) {
        return registry.find("username")
                .or(() -> registry.find("password"))
                .map(either -> new RegistryLogin(
                        url(registry),
                        registry.require("username").text(),
                        registry.require("password").text()));
    }

    static Optional<SchemaText> bareSchema(YamlMap topic, PayloadFormat format) {
        return topic.find("schema_file").map(node -> {
            Path file = node.path();
            String text = node.fileText(file);
            try {
                Map<String, SchemaText.Import> imports = new LinkedHashMap<>();
                if (format == PayloadFormat.PROTOBUF) {
                    gather(node, String.valueOf(file.getFileName()), text, new HashSet<>(), imports);
                }
                return PayloadSchema.cached(new SchemaText(
                                SchemaText.Language.valueOf(format.name()),
                                text,
                                List.copyOf(imports.values()),
                                topic.find("message").map(YamlNode::text).orElse(null)))
                        .source();
            } catch (IllegalArgumentException e) {
                throw node.error(file + ": " + e.getMessage());
            }
        });
    }

    /** An import's path starts at the schema file's folder, or at the nearest one above that has it. */
    private static void gather(
            YamlNode schemaFile, String name, String text, Set<String> met, Map<String, SchemaText.Import> done) {
        for (String imported : ProtoFiles.imports(name, text)) {
            if (ProtoFiles.isBuiltIn(imported) || done.containsKey(imported)) {
                continue;
            }
            if (!met.add(imported) || met.size() > SchemaText.MAX_IMPORTS) {
                throw new IllegalArgumentException("its imports go round in a cycle, or are more than "
                        + SchemaText.MAX_IMPORTS + ", at " + imported);
            }
            Path file = Stream.iterate(
                            schemaFile.path().toAbsolutePath().getParent(), Objects::nonNull, Path::getParent)
                    .map(folder -> folder.resolve(imported))
                    .filter(Files::isRegularFile)
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException(name + " imports " + imported
                            + ", which is not in the schema file's folder, nor in one above"));
            String its = schemaFile.fileText(file);
            gather(schemaFile, imported, its, met, done);
            done.put(imported, new SchemaText.Import(imported, its));
        }
    }
}

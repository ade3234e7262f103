package io.weir.lake.topic;

import io.weir.lake.chain.Checksummed;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A schema with all that it refers to, so that it can be read with nothing else.
 *
 * @param text for Protobuf, a file's text, or its descriptor in base64
 * @param imports each after those that it needs
 * @param message for bare Protobuf, the full name of the payloads' type
 */
@Checksummed
public record SchemaText(
        Language language,
        String text,
        List<Import> imports,
        @Nullable String message) implements Serializable {
    /** With its imports. */
    public static final int MAX_CHARS = 1 << 20;

    public static final int MAX_IMPORTS = 100;

    public SchemaText(Language language, String text) {
        this(language, text, List.of(), null);
    }

    /** As a registry names them. */
    public enum Language {
        AVRO,
        PROTOBUF,
        JSON
    }

    /** @param name the file's, or the type's */
    public record Import(String name, String text) implements Serializable {}
}

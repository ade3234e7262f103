package io.weir.views.schema;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.Throwables;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.weir.lake.error.FailureText;
import io.weir.lake.topic.SchemaText;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.json.MismatchException;
import java.io.IOException;
import java.util.List;

/** A schema, parsed. Safe for many threads. */
public abstract sealed class PayloadSchema permits AvroSchema, ProtobufSchema, JsonSchema {
    /** Each request to a topic with bare payloads needs its schemas. They are weighed by their text. */
    private static final Cache<SchemaText, PayloadSchema> PARSED = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(4L * SchemaText.MAX_CHARS)
            .<SchemaText, PayloadSchema>weigher((text, parsed) -> chars(text))
            .softValues()
            .build();

    private final SchemaText source;

    PayloadSchema(SchemaText source) {
        this.source = source;
    }

    /** Throws {@link IllegalArgumentException} with a message for the user. */
    public static PayloadSchema parse(SchemaText schema) {
        if (chars(schema) > SchemaText.MAX_CHARS || schema.imports().size() > SchemaText.MAX_IMPORTS) {
            throw new IllegalArgumentException("a schema may have " + SchemaText.MAX_CHARS
                    + " characters with all that it refers to, and refer to " + SchemaText.MAX_IMPORTS + " others");
        }
        try {
            return switch (schema.language()) {
                case AVRO -> new AvroSchema(schema);
                case PROTOBUF -> new ProtobufSchema(schema);
                case JSON -> new JsonSchema(schema);
            };
        } catch (RuntimeException | IOException e) {
            String reason = Throwables.getRootCause(e) instanceof JsonProcessingException json
                            && json.getLocation() != null
                    ? "its line " + json.getLocation().getLineNr() + " is not JSON: " + json.getOriginalMessage()
                    : schema.text().isBlank()
                            ? "it is empty"
                            : FailureText.of(e).lines().findFirst().orElse("");
            throw new IllegalArgumentException(
                    "not a valid " + schema.language() + " schema: "
                            + reason.substring(0, Math.min(reason.length(), 500)),
                    e);
        } catch (StackOverflowError e) {
            throw new IllegalArgumentException("the schema is nested too deeply");
        }
    }

    /** As {@link #parse}, for one that is asked for often. */
    public static PayloadSchema cached(SchemaText schema) {
        return PARSED.asMap().computeIfAbsent(schema, PayloadSchema::parse);
    }

    private static int chars(SchemaText schema) {
        return schema.text().length()
                + schema.imports().stream()
                        .mapToInt(each -> each.text().length())
                        .sum();
    }

    public SchemaText source() {
        return source;
    }

    public boolean isOf(TopicDefinition.PayloadFormat format) {
        return source.language().name().equals(format.name());
    }

    /** The same for schemas that differ only in spelling. */
    public abstract String canonical();

    /** The same for schemas that may share an id. */
    public String identity() {
        return canonical();
    }

    /** As a registry gives it out. */
    public String text(boolean serialized) {
        return canonical();
    }

    /** Why this schema could not read all that the other, of the same language, can write. Nothing if it could. */
    public abstract List<String> problemsReading(PayloadSchema writer);

    /**
     * The payloads' type. Throws {@link MismatchException} if there is no such message.
     *
     * @param indexes for Protobuf, the place of a message in its file, and of one within that
     */
    abstract PayloadType type(List<Integer> indexes);

    /** That of bare payloads. */
    public PayloadType type() {
        return type(List.of(0));
    }
}

package io.weir.views;

import static java.util.Objects.requireNonNull;

import io.weir.lake.message.MessageSlices;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.extract.SchemaCheck;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonKind;
import io.weir.views.json.JsonPath;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Selector;
import io.weir.views.json.Slice;
import io.weir.views.schema.Excerpt;
import io.weir.views.schema.PayloadDecoder;
import io.weir.views.schema.SchemaSource;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The check on publish. It is cheap to make, and one thread uses it. */
public final class PublishValidator {
    private final @Nullable Reading reading;
    private final @Nullable Selector key;
    private final @Nullable SchemaCheck schema;

    private PublishValidator(@Nullable Reading reading, @Nullable Selector key, @Nullable SchemaCheck schema) {
        this.schema = schema;
        this.reading = reading;
        this.key = key;
    }

    /** For a topic whose payloads are not framed. */
    public static PublishValidator of(TopicDefinition definition, @Nullable String keyPathOverride, int maxDepth) {
        return of(definition, keyPathOverride, maxDepth, SchemaSource.NONE);
    }

    /**
     * @param keyPathOverride used in place of the topic's key path
     * @throws IllegalArgumentException with a message for the user, if the path cannot give a key
     */
    public static PublishValidator of(
            TopicDefinition definition, @Nullable String keyPathOverride, int maxDepth, SchemaSource schemas) {
        String keyPath = keyPathOverride == null ? definition.key() : keyPathOverride;
        if (!definition.payloadFormat().hasPaths()) {
            if (keyPathOverride != null) {
                throw new IllegalArgumentException("topic " + definition.name()
                        + " has format bytes, so a path cannot find a key in its messages");
            }
            return new PublishValidator(null, null, null);
        }
        JsonProjection projection = new JsonProjection();
        JsonPath path = keyPath == null ? null : keyPath(keyPath);
        Selector key = path == null ? null : new Selector(path, projection);
        SchemaCheck schema = Tables.of(definition)
                .schemaView()
                .map(view -> new SchemaCheck(view, projection))
                .orElse(null);
        JsonIndex index = new JsonIndex(projection, maxDepth);
        return new PublishValidator(
                new Reading(
                        new PayloadDecoder(definition, schemas),
                        definition.payloadFormat().isText(),
                        definition.inputOrDefault().allowNan() ? index.allowingNan() : index,
                        schema == null ? Excerpt.of(path, maxDepth).orElse(null) : null),
                key,
                schema);
    }

    /** The same check, for messages that must keep the key that they came with, even if that is none. */
    public PublishValidator keepingKeys() {
        return new PublishValidator(reading, null, schema);
    }

    /** Returns the path, or throws {@link IllegalArgumentException} with a message for the user. */
    public static String checkKeyPath(String path) {
        keyPath(path);
        return path;
    }

    private static JsonPath keyPath(String text) {
        JsonPath path = JsonPath.parse(text);
        if (path.relative() || path.hasWildcard()) {
            throw new IllegalArgumentException(
                    "bad path \"" + text + "\": a key is one value, so its path starts with $ and has no wildcard");
        }
        return path;
    }

    /** Returns null if the message may be stored, and then has given it the key at the key path, if it had none. */
    public @Nullable Refusal check(MessageSlices message) {
        if (reading == null) {
            return null;
        }
        JsonIndex jsonIndex = reading.index();
        try {
            // So that the schema of a framed key is in the lake too.
            reading.decoder().decodeKey(message.keyBytes(), message.keyStart(), message.keyLength());
            if (message.isTombstone()) {
                return null;
            }
            Slice json = decode(reading.decoder(), reading.wanted(), message);
            boolean needsKey = key != null && message.keyLength() < 0;
            if (reading.isText() || schema != null || needsKey) {
                jsonIndex.read(json.bytes(), json.start(), json.length());
            }
            if (schema != null) {
                schema.check(jsonIndex);
            }
            if (key != null && needsKey) {
                setKey(jsonIndex, key.find(jsonIndex, JsonIndex.ROOT), message);
            }
            return null;
        } catch (MismatchException e) {
            return new Refusal(e.field(), e.reason());
        } finally {
            jsonIndex.trim();
        }
    }

    /** A bare payload has the latest of the topic's schemas that it matches, so that its producers need not change all at once. */
    private static Slice decode(PayloadDecoder decoder, @Nullable Excerpt wanted, MessageSlices message) {
        MismatchException ofLatest = null;
        for (int number = Math.max(1, decoder.bareSchemas()); number > 0; number--) {
            try {
                Slice json = decoder.check(
                        message.payloadBytes(), message.payloadStart(), message.payloadLength(), number, wanted);
                if (decoder.bareSchemas() > 0) {
                    message.setSchemaNumber(number);
                }
                return json;
            } catch (MismatchException e) {
                ofLatest = ofLatest == null ? e : ofLatest;
            }
        }
        throw requireNonNull(ofLatest);
    }

    /** Lets go of the last message, which may lie in a large request. */
    public void release() {
        if (reading != null) {
            reading.index().release();
            reading.decoder().release();
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private static void setKey(JsonIndex jsonIndex, int token, MessageSlices message) {
        JsonKind kind = jsonIndex.kind(token);
        if (kind != JsonKind.STRING && kind != JsonKind.NUMBER) {
            return;
        }
        Slice text = jsonIndex.text(token);
        if (text.bytes() == message.payloadBytes()) {
            message.setKey(text.bytes(), text.start(), text.length());
        } else {
            message.setKey(Arrays.copyOfRange(text.bytes(), text.start(), text.end()), 0, text.length());
        }
    }

    private record Reading(
            PayloadDecoder decoder,
            boolean isText,
            JsonIndex index,
            @Nullable Excerpt wanted) {}

    /**
     * Why a message is not stored.
     *
     * @param field such as {@code customer.id}; empty if it is the whole message
     */
    public record Refusal(String field, String reason) {}
}

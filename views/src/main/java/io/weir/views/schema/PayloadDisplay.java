package io.weir.views.schema;

import io.weir.lake.topic.TopicDefinition;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import java.util.Arrays;
import java.util.Optional;

/** Shows a topic's payloads and keys to people: as JSON where they have a schema, and else as they are. One thread uses it. */
public final class PayloadDisplay {
    private final PayloadDecoder decoder;
    private final boolean hasPaths;

    public PayloadDisplay(TopicDefinition topic, SchemaSource schemas) {
        this.decoder = new PayloadDecoder(topic, schemas);
        this.hasPaths = topic.payloadFormat().hasPaths();
    }

    /**
     * Nothing if it is no payload of the topic, which may have had format bytes when it came.
     *
     * @param number which of the topic's schemas a bare payload has, or 0 for the latest that it matches
     */
    public Optional<byte[]> payload(byte[] bytes, long number) {
        for (long tried = number > 0 ? number : Math.max(1, decoder.bareSchemas());
                hasPaths && tried >= Math.max(1, number);
                tried--) {
            try {
                return Optional.of(copy(decoder.decode(bytes, 0, bytes.length, tried)));
            } catch (MismatchException ofAnother) {
                // An earlier schema may read it.
            }
        }
        return Optional.empty();
    }

    /** See {@link PayloadDecoder#keyText}. */
    public Optional<byte[]> key(byte[] bytes) {
        return Optional.ofNullable(hasPaths ? decoder.keyText(bytes, 0, bytes.length) : null)
                .map(PayloadDisplay::copy);
    }

    private static byte[] copy(Slice json) {
        return Arrays.copyOfRange(json.bytes(), json.start(), json.end());
    }
}

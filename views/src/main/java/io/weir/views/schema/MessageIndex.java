package io.weir.views.schema;

import io.weir.lake.message.Frames;
import io.weir.lake.topic.TopicDefinition;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.JsonProjection;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import io.weir.views.spec.ViewSpec;

/**
 * Reads stored messages into the one JSON index that a topic's views share. {@code records} may know a payload's fields by
 * other names than its schema does, and only then is it read twice. One thread uses it.
 */
public final class MessageIndex {
    private final JsonIndex index;
    private final PayloadDecoder decoder;
    private final boolean whole;
    private Frames message = new Frames(new byte[0], 0, 0);

    /** Whether the index has the message with its own names. */
    private boolean plain;

    /**
     * The depth and NaN were judged on publish, by the settings of that time.
     *
     * @param whole whether {@code records} rejects a message for whose fields it lacks a column
     */
    public MessageIndex(TopicDefinition topic, SchemaSource schemas, JsonProjection wanted, boolean whole) {
        this.whole = whole;
        this.index = new JsonIndex(wanted, Integer.MAX_VALUE).allowingNan();
        this.decoder = new PayloadDecoder(topic, schemas);
    }

    public void moveTo(Frames next) {
        message = next;
        plain = false;
    }

    /** The message as a view sees it. Throws {@link MismatchException} if it is no payload of the topic. */
    public JsonIndex readFor(ViewSpec view) {
        if (view.keys() != null && decoder.needsSchema()) {
            PayloadType type =
                    decoder.open(message.bytes(), message.payloadStart(), message.payloadLength(), schemaNumber());
            Renaming names = decoder.renaming(view, type, whole);
            boolean same = names == null && type.isRecord;
            if (!(same && plain)) {
                plain = false;
                read(decoder.write(type, names, true));
                plain = same;
            }
            return index;
        }
        return read();
    }

    /** The message with the names that its schema has. */
    public JsonIndex read() {
        if (!plain) {
            read(decoder.decode(message.bytes(), message.payloadStart(), message.payloadLength(), schemaNumber()));
            plain = true;
        }
        return index;
    }

    private long schemaNumber() {
        return decoder.bareSchemas() == 0 ? 1 : message.schemaNumber();
    }

    private void read(Slice json) {
        index.read(json.bytes(), json.start(), json.length());
    }

    /** Lets go of the last message. */
    public void release() {
        moveTo(new Frames(new byte[0], 0, 0));
        index.release();
        decoder.release();
    }
}

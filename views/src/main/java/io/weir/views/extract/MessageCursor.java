package io.weir.views.extract;

import static java.util.Objects.requireNonNull;

import io.weir.lake.message.Frames;
import io.weir.views.json.JsonIndex;
import io.weir.views.json.Slice;
import io.weir.views.schema.PayloadDecoder;
import org.jspecify.annotations.Nullable;

/** The message, and the elements of it, that a row is being made from. */
final class MessageCursor {
    final JsonIndex jsonIndex;

    /** The token at each level of {@link PathRoots}. */
    final int[] roots;

    private final @Nullable PayloadDecoder keys;
    private @Nullable Frames message;
    int partition;
    int index;
    int row;

    MessageCursor(JsonIndex jsonIndex, int explodeLevels, @Nullable PayloadDecoder keys) {
        this.keys = keys;
        this.jsonIndex = jsonIndex;
        this.roots = new int[explodeLevels + 1];
        roots[0] = JsonIndex.ROOT;
    }

    void moveTo(int newPartition, Frames newMessage) {
        partition = newPartition;
        message = newMessage;
    }

    Frames message() {
        return requireNonNull(message);
    }

    /** The message's key as JSON, if it is framed. */
    @Nullable
    Slice framedKey() {
        return keys == null
                ? null
                : keys.decodeKey(
                        message().bytes(), message().keyStart(), message().keyLength());
    }

    /** With the embedded JSON decoded. */
    int documentBytes() {
        return jsonIndex.end(JsonIndex.ROOT) - jsonIndex.start(JsonIndex.ROOT);
    }
}

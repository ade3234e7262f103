package io.weir.views.extract;

import static java.util.Objects.requireNonNull;

import io.weir.lake.message.Frames;
import io.weir.views.json.JsonIndex;
import org.jspecify.annotations.Nullable;

/** The message, and the element of it, that a row is being made from. */
final class MessageCursor {
    final JsonIndex jsonIndex;
    private @Nullable Frames message;
    int partition;
    int element;
    int index;
    int row;

    MessageCursor(JsonIndex jsonIndex) {
        this.jsonIndex = jsonIndex;
    }

    void moveTo(int newPartition, Frames newMessage) {
        partition = newPartition;
        message = newMessage;
    }

    Frames message() {
        return requireNonNull(message);
    }
}

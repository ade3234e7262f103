package io.weir.views.extract;

import static java.util.Objects.requireNonNull;

import io.weir.lake.message.Frames;
import io.weir.views.json.Tape;
import org.jspecify.annotations.Nullable;

/** The message, and the element of it, that a row is being made from. */
final class Cursor {
    final Tape tape;
    private @Nullable Frames message;
    int partition;
    int element;
    int index;
    int row;

    Cursor(Tape tape) {
        this.tape = tape;
    }

    void moveTo(int newPartition, Frames newMessage) {
        partition = newPartition;
        message = newMessage;
    }

    Frames message() {
        return requireNonNull(message);
    }
}

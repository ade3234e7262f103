package io.weir.api.input;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One format's side of a {@link MessageReader}, which explains each method. */
public interface MessageInput extends Closeable {
    boolean next() throws IOException;

    @Nullable
    String problem();

    long line();

    byte[] bytes();

    int start();

    int length();

    static String tooLarge(int maxMessageBytes) {
        return "the message is larger than " + maxMessageBytes + " bytes (limits.message)";
    }
}

package io.weir.api.input;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Compressed data that cannot be read further, as opposed to a failure of the stream that carries it. */
final class DamagedArchiveException extends IOException {
    private static final long serialVersionUID = 1;

    private DamagedArchiveException(String message) {
        super(message);
    }

    static DamagedArchiveException cutOff(String format) {
        return new DamagedArchiveException("the " + format + " data is cut off here; the rest is missing");
    }

    static DamagedArchiveException unreadable(String format, @Nullable String cause) {
        return new DamagedArchiveException("the " + format + " data cannot be read from here on: " + cause);
    }
}

package io.weir.api.input;

import java.io.IOException;

/** The input passed the reader's limit on its total size. */
public final class InputTooLargeException extends IOException {
    private static final long serialVersionUID = 1;

    InputTooLargeException(long maxTotalBytes) {
        super("the input is larger than " + maxTotalBytes + " bytes (limits.request)");
    }
}

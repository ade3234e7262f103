package io.weir.lake.error;

import java.io.IOException;

/** This job cannot use this lake, and must end without restarting. The message is for the operator. */
public class FatalLakeException extends IOException {
    private static final long serialVersionUID = 1L;

    public FatalLakeException(String message) {
        super(message);
    }
}

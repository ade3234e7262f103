package io.weir.api.input;

import java.io.IOException;

/** The input is empty, is in another format, or is CSV with no one reading. The message says what was found and what is expected. */
public final class UnsupportedInputException extends IOException {
    private static final long serialVersionUID = 1;

    public UnsupportedInputException(String message) {
        super(message);
    }

    static UnsupportedInputException insteadOfJson(String found) {
        return new UnsupportedInputException("found " + found
                + "; expected JSON: an object per line, objects one after another, or one array of them");
    }
}

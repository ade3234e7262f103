package io.weir.lake.error;

import java.io.IOException;

/** Something in the lake is not what was written, or not what this release can read. Trying again will not help. */
public final class CorruptLakeException extends IOException {
    private static final long serialVersionUID = 1L;

    public CorruptLakeException(String path, String problem) {
        super(path + ": " + problem);
    }

    /** Refuses a stored format other than the one given. */
    public static void checkFormat(String path, int found, int known) throws CorruptLakeException {
        if (found != known) {
            throw new CorruptLakeException(
                    path,
                    "has format " + found + ", and this release of Weir reads format " + known
                            + "; if a later release wrote it, upgrade");
        }
    }
}

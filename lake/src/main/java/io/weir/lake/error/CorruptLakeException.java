package io.weir.lake.error;

import java.io.IOException;

/** Something in the lake is not what was written, or not what this release can read. Trying again will not help. */
public class CorruptLakeException extends IOException {
    private static final long serialVersionUID = 1L;

    private final String path;
    private final String problem;

    public CorruptLakeException(String path, String problem) {
        super(path + ": " + problem);
        this.path = path;
        this.problem = problem;
    }

    public Fault fault() {
        return new Fault(path, problem);
    }

    /** Refuses a stored format later than the one given. */
    public static void checkFormat(String path, int found, int latest) throws UnknownFormatException {
        if (found < 1 || found > latest) {
            throw new UnknownFormatException(
                    path,
                    "has format " + found + ", and this release of Weir reads "
                            + (latest == 1 ? "format 1" : "formats 1 to " + latest)
                            + "; if a later release wrote it, upgrade");
        }
    }

    /** What a later release may have written, and so must not be repaired. */
    public static final class UnknownFormatException extends CorruptLakeException {
        private static final long serialVersionUID = 1L;

        private UnknownFormatException(String path, String problem) {
            super(path, problem);
        }
    }
}

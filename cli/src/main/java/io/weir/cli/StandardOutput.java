package io.weir.cli;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Standard output for bytes. Unlike {@code System.out} it reports a failed write, so a full disk is not missed. */
final class StandardOutput extends FilterOutputStream {
    private @Nullable IOException failure;

    StandardOutput(OutputStream out) {
        super(out);
    }

    @Override
    public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int start, int length) throws IOException {
        try {
            out.write(bytes, start, length);
        } catch (IOException e) {
            failure = String.valueOf(e.getMessage()).contains("Broken pipe")
                    ? new ReaderGoneException()
                    : new IOException("cannot write to standard output: " + e.getMessage(), e);
            throw failure;
        }
    }

    /** The last failed write, which a {@link PrintWriter} on this stream would have swallowed. */
    Optional<IOException> failure() {
        return Optional.ofNullable(failure);
    }

    /** The other end of the pipe has closed, as {@code head} does. That needs no message. */
    static final class ReaderGoneException extends IOException {
        private static final long serialVersionUID = 1;
    }
}

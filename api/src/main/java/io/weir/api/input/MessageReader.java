package io.weir.api.input;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file, a pipe or a request body as messages, in memory of a few times the largest one.
 *
 * <p>The input may be gzip or zstd, UTF-8 or UTF-16. It holds JSON values: one on each line, pretty-printed, or objects
 * and arrays back to back. Each message is checked to be JSON in UTF-8, and has the exact bytes of its value.
 *
 * <p>If the input starts with an array, its elements are the messages. The exception is an array that ends on its first
 * line, fits in a message and has another line after it: then each line is a message, array or not. That first line is
 * the only whole line for which the reader waits to see the next.
 *
 * <p>What is broken or too large comes as a {@linkplain #problem() problem}, and reading goes on after it. A damaged
 * archive is a last problem, at the line where it stops.
 */
public final class MessageReader implements Closeable {
    private final MessageInput source;

    /**
     * Reads JSON values. Nothing is read before the first call of {@link #next}.
     *
     * @param maxTotalBytes counted after decompression
     */
    public MessageReader(InputStream in, int maxMessageBytes, long maxTotalBytes) {
        this(new JsonSplitter(new InputBuffer(in, maxTotalBytes, true), maxMessageBytes, false));
    }

    /** Reads a format of the caller's. */
    public MessageReader(MessageInput source) {
        this.source = source;
    }

    /** As the constructor, but the bare words NaN, Infinity and -Infinity are values too. */
    public static MessageReader ofJsonWithNan(InputStream in, int maxMessageBytes, long maxTotalBytes) {
        return new MessageReader(new JsonSplitter(new InputBuffer(in, maxTotalBytes, true), maxMessageBytes, true));
    }

    /** Reads each row of CSV as a JSON object of strings, named by the header. An empty cell is left out. */
    public static MessageReader ofCsv(InputStream in, CsvOptions options, int maxMessageBytes, long maxTotalBytes) {
        return new MessageReader(new CsvRows(in, options, maxMessageBytes, maxTotalBytes));
    }

    /** Reads each line that is not empty as a message, whatever it holds, without its LF or CRLF. */
    public static MessageReader ofLines(InputStream in, int maxMessageBytes, long maxTotalBytes) {
        return new MessageReader(new LineSplitter(new InputBuffer(in, maxTotalBytes, false), maxMessageBytes));
    }

    /** The whole input as one message: gzip or zstd is undone, and no other byte is changed. */
    public static byte[] decompress(InputStream in, long maxTotalBytes) throws IOException {
        try (InputStream plain = InputDecoder.decompress(in, maxTotalBytes)) {
            return plain.readAllBytes();
        }
    }

    /**
     * Moves to the next message or problem, if there is one.
     *
     * @throws UnsupportedInputException if the input is empty or in another format; after the first call only for CSV
     * whose quotes or encoding break
     * @throws InputTooLargeException if the input passes {@code maxTotalBytes}
     */
    public boolean next() throws IOException {
        return source.next();
    }

    /** Why there is no message here, or null if there is one. */
    public @Nullable String problem() {
        return source.problem();
    }

    /** The line on which the message or the problem starts, from 1. */
    public long line() {
        return source.line();
    }

    /** The array that holds the message until the next call of {@link #next}. */
    public byte[] bytes() {
        return source.bytes();
    }

    public int start() {
        return source.start();
    }

    public int length() {
        return source.length();
    }

    /** Frees the decompressor, and closes the stream. */
    @Override
    public void close() throws IOException {
        source.close();
    }
}

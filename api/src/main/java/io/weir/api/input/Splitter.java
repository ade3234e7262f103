package io.weir.api.input;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Walks the input, and holds the message or the problem at which it stands. */
abstract class Splitter implements MessageInput {
    final InputBuffer input;
    final int maxMessageBytes;

    /** The first byte that is not dealt with, and the number of its line. */
    long position;

    long line = 1;

    long foundStart;
    int foundLength;
    long foundLine;

    @Nullable
    String problem;

    Splitter(InputBuffer input, int maxMessageBytes) {
        this.input = input;
        this.maxMessageBytes = maxMessageBytes;
    }

    @Override
    public final @Nullable String problem() {
        return problem;
    }

    @Override
    public final long line() {
        return foundLine;
    }

    @Override
    public final byte[] bytes() {
        return input.bytes();
    }

    @Override
    public final int start() {
        return input.index(foundStart);
    }

    @Override
    public final int length() {
        return foundLength;
    }

    @Override
    public final void close() throws IOException {
        input.close();
    }

    final boolean found(long start, long end, long firstLine) {
        foundStart = start;
        foundLength = (int) (end - start);
        foundLine = firstLine;
        problem = null;
        return true;
    }

    final boolean reject(long firstLine, String reason) {
        foundLength = 0;
        foundLine = firstLine;
        problem = reason;
        return true;
    }

    final String tooLarge() {
        return MessageInput.tooLarge(maxMessageBytes);
    }

    /** Moves to the line feed or the end of the input. Returns the last byte before it that is not blank. */
    final int skipRestOfLine(int lastSoFar) throws IOException {
        int last = lastSoFar;
        for (int b = input.at(position); b != '\n' && b != InputBuffer.END; b = input.at(position)) {
            last = isBlank(b) ? last : b;
            input.release(++position);
        }
        return last;
    }

    static boolean isBlank(int b) {
        return b == ' ' || b == '\t' || b == '\r';
    }
}

package io.weir.api.input;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Walks the input, and holds the message or the problem at which it stands. */
abstract class Splitter {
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

    abstract boolean next() throws IOException;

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
        return "the message is larger than " + maxMessageBytes + " bytes (limits.message)";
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

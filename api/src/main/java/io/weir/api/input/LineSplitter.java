package io.weir.api.input;

import static java.util.Objects.requireNonNull;

import java.io.IOException;

/** Gives each line that is not empty, without its line ending. */
final class LineSplitter extends Splitter {
    private boolean anyLine;

    LineSplitter(InputBuffer input, int maxMessageBytes) {
        super(input, maxMessageBytes);
    }

    @Override
    public boolean next() throws IOException {
        while (true) {
            long start = position;
            input.release(start);
            int b = input.at(position);
            while (b != '\n' && b != InputBuffer.END && position - start <= maxMessageBytes) {
                b = input.at(++position);
            }
            if (b == InputBuffer.END && input.damaged()) {
                anyLine = true;
                return reject(line, requireNonNull(input.takeDamage()));
            }
            long end = b == '\n' && position > start && input.at(position - 1) == '\r' ? position - 1 : position;
            anyLine |= end > start;
            if (end - start > maxMessageBytes) {
                skipRestOfLine(b);
                return reject(line, tooLarge());
            }
            if (end > start) {
                return found(start, end, line);
            }
            if (b == InputBuffer.END) {
                if (!anyLine) {
                    throw new UnsupportedInputException("found empty input; expected a message on each line");
                }
                return false;
            }
            position++;
            line++;
        }
    }
}

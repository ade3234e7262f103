package io.weir.api.input;

import static java.util.Objects.requireNonNull;

import java.io.IOException;

/** Gives each line that is not empty, without its line ending. */
final class LineSplitter extends Splitter {
    private boolean anyLine;

    LineSplitter(Window window, int maxMessageBytes) {
        super(window, maxMessageBytes);
    }

    @Override
    boolean next() throws IOException {
        while (true) {
            long start = position;
            window.release(start);
            int b = window.at(position);
            while (b != '\n' && b != Window.END && position - start <= maxMessageBytes) {
                b = window.at(++position);
            }
            if (b == Window.END && window.damaged()) {
                anyLine = true;
                return reject(line, requireNonNull(window.takeDamage()));
            }
            long end = b == '\n' && position > start && window.at(position - 1) == '\r' ? position - 1 : position;
            anyLine |= end > start;
            if (end - start > maxMessageBytes) {
                skipRestOfLine(b);
                return reject(line, tooLarge());
            }
            if (end > start) {
                return found(start, end, line);
            }
            if (b == Window.END) {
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

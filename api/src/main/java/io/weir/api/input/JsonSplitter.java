package io.weir.api.input;

import static java.util.Objects.requireNonNull;

import io.weir.api.input.JsonBoundaryScanner.Stop;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Gives JSON values. A broken value has no end that the grammar can find, so its end is taken from the layout: it is
 * one line, unless that line asks for more and the lines below are indented under it.
 */
final class JsonSplitter extends Splitter {
    private static final int RECORD_SEPARATOR = 0x1e;

    /** How often the same lines are read again as part of another value. It keeps the time linear. */
    private static final int MAX_REREADS = 8;

    private final boolean allowNan;
    private final JsonBoundaryScanner scanner;
    private boolean started;
    private boolean layoutKnown;
    private boolean splitArrays;
    private boolean inArray;
    private boolean commaAllowed;
    private long lineStart;
    private long indent;
    private boolean atMargin = true;
    private long furthestRead;
    private int rereads;

    // What the last scan saw.
    private long scanEnd;
    private long lineFeeds;
    private long firstLineEnd;
    private int firstLineLast;
    private long lastLineStart;
    private boolean listsObjects;
    private boolean oversized;
    private boolean released;

    JsonSplitter(InputBuffer input, int maxMessageBytes, boolean allowNan) {
        super(input, maxMessageBytes);
        this.allowNan = allowNan;
        this.scanner = new JsonBoundaryScanner(allowNan);
    }

    @Override
    public boolean next() throws IOException {
        while (true) {
            int b = skipSpace();
            if (b == InputBuffer.END) {
                return finish();
            }
            if (!layoutKnown) {
                judgeLayout(b);
            }
            if (inArray && b == ',') {
                position++;
                if (!commaAllowed) {
                    return reject(line, JsonBoundaryScanner.unexpected("a value", b) + column(position - 1, lineStart));
                }
                commaAllowed = false;
            } else if (inArray ? b == ']' : splitArrays && b == '[') {
                position++;
                inArray = !inArray;
                commaAllowed = false;
            } else {
                commaAllowed = true;
                return value(b);
            }
        }
    }

    /** Lines of other text before the first value, such as a comment, do not change how that value is taken. */
    private void judgeLayout(int b) throws IOException {
        if (!started && !opens(b)) {
            InputSniffer.refuseOtherFormats(input, position);
        }
        started = true;
        boolean afterMessage = foundLength > 0;
        layoutKnown = afterMessage || opens(b);
        splitArrays =
                !afterMessage && b == '[' && !InputSniffer.isArrayPerLine(input, position, maxMessageBytes, allowNan);
    }

    private boolean finish() throws IOException {
        String damage = input.takeDamage();
        if (!started && damage == null) {
            throw UnsupportedInputException.insteadOfJson("empty input");
        }
        boolean unclosed = inArray && problem == null;
        started = true;
        inArray = false;
        if (damage != null) {
            return reject(line, damage);
        }
        return unclosed && reject(line, "not valid JSON: the input is cut off before the array's closing ']'");
    }

    /** Also passes the marks that begin each part of joined files, and each record of a JSON text sequence. */
    private int skipSpace() throws IOException {
        while (true) {
            input.release(position);
            int b = input.at(position);
            if (b == '\n') {
                line++;
                lineStart = ++position;
                atMargin = true;
            } else if (isBlank(b)) {
                position++;
            } else if (b == RECORD_SEPARATOR || isByteOrderMark(position)) {
                position += b == RECORD_SEPARATOR ? 1 : 3;
                lineStart = position;
            } else {
                indent = atMargin ? position - lineStart : indent;
                atMargin = false;
                return b;
            }
        }
    }

    private boolean value(int opener) throws IOException {
        long start = position;
        long firstLine = line;
        Stop stop = scan();
        if (stop != Stop.COMPLETE) {
            return rejectBroken(stop, opener);
        }
        long after = scanEnd;
        while (isBlank(input.at(after)) && input.at(after) != '\r' && after - scanEnd < InputBuffer.LOOK_AHEAD_BYTES) {
            after++;
        }
        int follower = input.at(after);
        boolean clean = follower == '\n'
                || follower == InputBuffer.END
                || isBlank(follower)
                || (inArray && (follower == ',' || follower == ']'))
                || (opens(opener) && (opens(follower) || follower == RECORD_SEPARATOR || isByteOrderMark(after)));
        if (clean) {
            moveToScanEnd();
            return oversized ? reject(firstLine, tooLarge()) : found(start, scanEnd, firstLine);
        }
        String reason = JsonBoundaryScanner.unexpected(inArray ? "',' or ']'" : "the end of the line", follower)
                + place(after, firstLine);
        if (lineFeeds == 0) {
            return skipBroken(opener, reason);
        }
        moveToScanEnd();
        skipRestOfLine(follower);
        return reject(firstLine, reason + range(firstLine, line));
    }

    /** Reads the value at the position as far as it goes. The bytes of an oversized one are let go on the way. */
    private Stop scan() throws IOException {
        long start = position;
        rereads = start < furthestRead ? rereads : 0;
        scanner.reset();
        scanEnd = start;
        lineFeeds = 0;
        lastLineStart = lineStart;
        listsObjects = false;
        oversized = false;
        released = false;
        while (input.at(scanEnd) != InputBuffer.END) {
            long to = oversized ? input.end() : Math.min(input.end(), start + maxMessageBytes + 1);
            int from = input.index(scanEnd);
            scanEnd += scanner.scan(input.bytes(), from, input.index(to)) - from;
            oversized = scanEnd - start > maxMessageBytes;
            Stop stop = scanner.stop();
            if (stop == Stop.COMPLETE || stop == Stop.INVALID) {
                return stop;
            }
            if (stop == Stop.NEW_LINE) {
                noteLineFeed(released ? scanEnd - 2 : start);
            }
            // Up to the second line, this may be a cut-off line that is swallowing a good one.
            if (lineFeeds == 1 && (oversized || rereads >= MAX_REREADS)) {
                return Stop.NEW_LINE;
            }
            if (oversized) {
                released = true;
                input.release(scanEnd - 1);
            }
        }
        return scanner.isNumber() && !inArray && !input.damaged() ? Stop.COMPLETE : Stop.HUNGRY;
    }

    private void noteLineFeed(long earliest) throws IOException {
        lastLineStart = scanEnd;
        if (++lineFeeds > 2) {
            return;
        }
        long last = scanEnd - 2;
        while (last > earliest && isBlank(input.at(last))) {
            last--;
        }
        if (lineFeeds == 1) {
            firstLineEnd = scanEnd - 1;
            firstLineLast = input.at(last);
        } else if (last > earliest) {
            listsObjects = firstLineLast == '[' && input.at(last) == ',' && input.at(last - 1) == '}';
        }
    }

    private void moveToScanEnd() {
        position = scanEnd;
        line += lineFeeds;
        lineStart = lastLineStart;
    }

    private boolean rejectBroken(Stop stop, int opener) throws IOException {
        int b = stop == Stop.INVALID ? input.at(scanEnd) : InputBuffer.END;
        if (stop == Stop.HUNGRY && input.damaged() && lineFeeds == 0) {
            position = scanEnd;
            inArray = false;
            return reject(line, requireNonNull(input.takeDamage()));
        }
        if (oversized && (lineFeeds != 1 || firstLineEnd - position > maxMessageBytes)) {
            return skipBroken(opener, tooLarge());
        }
        boolean endsEarly = b == InputBuffer.END || b == '\n' || (b == '\r' && input.at(scanEnd + 1) == '\n');
        return skipBroken(opener, endsEarly ? null : scanner.explain(b) + place(scanEnd, line));
    }

    /** @param fault what the scan met, or null if the value only ended too soon */
    private boolean skipBroken(int opener, @Nullable String fault) throws IOException {
        long firstLine = line;
        long start = position;
        long margin = indent;
        if (released && lineFeeds > 1) {
            moveToScanEnd();
            boolean nextValue = position == lineStart && opens(input.at(position));
            long lastLine = nextValue ? line - 1 : skipBelow(opener, margin, skipRestOfLine(0), Below.INDENTED);
            return reject(firstLine, tooLarge() + range(firstLine, lastLine));
        }
        int last = firstLineLast;
        if (lineFeeds > 0) {
            position = firstLineEnd;
            furthestRead = Math.max(furthestRead, scanEnd);
            rereads++;
        } else if (inArray && !released && fault != null && skipElement()) {
            return reject(firstLine, fault);
        } else {
            position = released ? scanEnd : start;
            last = skipRestOfLine(0);
        }
        long lastLine = firstLine;
        if (continuesBelow(last) && (last != ',' || !inArray || lineFeeds > 0)) {
            boolean loneBrace = lineFeeds > 0 && last == '{' && firstLineEnd - start <= 2;
            boolean flat = listsObjects || (loneBrace && skipSpace() == '"' && indent <= margin);
            lastLine = skipBelow(opener, margin, last, flat ? Below.FLAT : Below.UNKNOWN, firstLine);
        }
        if (lastLine == firstLine && lineFeeds > 0 && !released && firstLineEnd - start <= maxMessageBytes) {
            return reject(firstLine, "not valid JSON: the line is cut off before the value ends");
        }
        String reason = fault != null ? fault : oversized ? tooLarge() : "not valid JSON: the value is cut off";
        return reject(firstLine, reason + range(firstLine, lastLine));
    }

    /** Passes a broken element that shares its line with others, if its brackets and quotes still pair up. */
    private boolean skipElement() throws IOException {
        StringBuilder closers = new StringBuilder();
        boolean inString = false;
        for (long at = position; at - position <= maxMessageBytes; at++) {
            int b = input.at(at);
            if (b == '\n' || b == InputBuffer.END) {
                return false;
            } else if (inString) {
                inString = b != '"';
                at += b == '\\' && input.at(at + 1) != '\n' ? 1 : 0;
            } else if (closers.isEmpty() && (b == ',' || b == ']')) {
                position = at;
                return true;
            } else if (opens(b)) {
                closers.append(b == '{' ? '}' : ']');
            } else if (closes(b)) {
                if (closers.isEmpty() || closers.charAt(closers.length() - 1) != b) {
                    return false;
                }
                closers.setLength(closers.length() - 1);
            } else {
                inString = b == '"';
            }
        }
        return false;
    }

    /** How the lines of a broken value are laid out. */
    private enum Below {
        UNKNOWN,
        INDENTED,
        /** On several lines but not indented, so that only the brackets at the lines' ends show the nesting. */
        FLAT
    }

    private long skipBelow(int opener, long margin, int last, Below layout) throws IOException {
        return skipBelow(opener, margin, last, layout, line);
    }

    /** Passes the lines that belong to a broken value, and returns the number of its last. */
    private long skipBelow(int opener, long margin, int lastByte, Below known, long lastLineSoFar) throws IOException {
        Below layout = known;
        long lastLine = lastLineSoFar;
        int last = lastByte;
        long depth = 1;
        for (int b = skipSpace(); b != InputBuffer.END; b = skipSpace()) {
            boolean ends;
            if (layout == Below.FLAT) {
                ends = closes(b) ? --depth == 0 : opens(b) && !continuesBelow(last);
            } else if (indent <= margin) {
                ends = layout == Below.UNKNOWN || opens(b) || closes(b);
            } else {
                // An array's later elements may be lined up under a first that follows the '['.
                ends = inArray && opens(b) && indent == margin + 1;
                layout = Below.INDENTED;
            }
            if (ends) {
                boolean ownCloser = closes(b) && layout != Below.UNKNOWN && !(inArray && b == ']' && opener != '[');
                if (!ownCloser) {
                    break;
                }
                position++;
                if (!inArray && !opens(input.at(position))) {
                    skipRestOfLine(b);
                }
                return line;
            }
            last = skipRestOfLine(b);
            depth += opens(last) ? 1 : 0;
            lastLine = line;
        }
        return lastLine;
    }

    private String place(long at, long firstLine) {
        return column(at, lastLineStart) + (lineFeeds == 0 ? "" : " of line " + (firstLine + lineFeeds));
    }

    private static String column(long at, long startOfLine) {
        return " at column " + (at - startOfLine + 1);
    }

    private static String range(long firstLine, long lastLine) {
        return lastLine == firstLine ? "" : "; lines " + firstLine + " to " + lastLine + " are left out";
    }

    private boolean isByteOrderMark(long at) throws IOException {
        return input.at(at) == 0xef && input.at(at + 1) == 0xbb && input.at(at + 2) == 0xbf;
    }

    /** Whether a line that ends in this byte asks for another. */
    static boolean continuesBelow(int last) {
        return opens(last) || last == ',' || last == ':';
    }

    private static boolean opens(int b) {
        return b == '{' || b == '[';
    }

    private static boolean closes(int b) {
        return b == '}' || b == ']';
    }
}

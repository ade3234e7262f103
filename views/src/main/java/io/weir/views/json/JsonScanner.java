package io.weir.views.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weir.lake.message.LittleEndian;
import java.util.Arrays;
import java.util.HexFormat;

/** The grammar of RFC 8259 over UTF-8 bytes. Each step takes a position, and returns the one after what it passed. */
final class JsonScanner {
    private static final byte[] EMPTY = {};

    private final int maxDepth;
    private byte[] bytes = EMPTY;
    private int origin;
    private int limit;
    private boolean escaped;
    private boolean nanAllowed;
    private byte[] closers = new byte[16];

    JsonScanner(int maxDepth) {
        this.maxDepth = maxDepth;
    }

    void allowNan() {
        nanAllowed = true;
    }

    void reset(byte[] newBytes, int start, int end) {
        if (bytes != newBytes) {
            bytes = newBytes;
        }
        origin = start;
        limit = end;
    }

    /** The byte at a position, or past the end 0, which the grammar has no place for. */
    int at(int position) {
        return position < limit ? bytes[position] : 0;
    }

    static boolean isBlank(int c) {
        return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
    }

    int blanks(int from) {
        int position = from;
        while (isBlank(at(position))) {
            position++;
        }
        return position;
    }

    /** Passes any value, in a loop, so that no payload can overflow the stack. */
    int value(int from, int outerDepth) {
        int position = from;
        int open = 0;
        while (true) {
            int c = at(position);
            if (c == '{' || c == '[') {
                checkDepth(outerDepth + open + 1);
                int closer = c == '{' ? '}' : ']';
                position = blanks(position + 1);
                if (at(position) != closer) {
                    if (open == closers.length) {
                        closers = Arrays.copyOf(closers, open * 2);
                    }
                    closers[open++] = (byte) closer;
                    position = c == '{' ? colon(name(position)) : position;
                    continue;
                }
                position++;
            } else {
                position = scalar(position);
            }
            for (; open > 0; open--, position++) {
                position = blanks(position);
                if (at(position) != closers[open - 1]) {
                    break;
                }
            }
            if (open == 0) {
                return position;
            }
            position = comma(position, closers[open - 1]);
            position = closers[open - 1] == '}' ? colon(name(position)) : position;
        }
    }

    void checkDepth(int depth) {
        if (depth > maxDepth) {
            throw new MismatchException("JSON is nested more than " + maxDepth + " levels deep (limits.json_depth)");
        }
    }

    int comma(int position, int closer) {
        if (at(position) != ',') {
            throw unexpected(position, "',' or '" + (char) closer + "'");
        }
        return blanks(position + 1);
    }

    int name(int position) {
        if (at(position) != '"') {
            throw unexpected(position, "a name in double quotes");
        }
        return string(position);
    }

    int colon(int from) {
        int position = blanks(from);
        if (at(position) != ':') {
            throw unexpected(position, "':'");
        }
        return blanks(position + 1);
    }

    int scalar(int position) {
        return switch (at(position)) {
            case '"' -> string(position);
            case 't' -> word(position, "true");
            case 'f' -> word(position, "false");
            case 'n' -> word(position, "null");
            default -> number(position);
        };
    }

    /** Whether the last string had a backslash. */
    boolean escaped() {
        return escaped;
    }

    void end(int from) {
        int position = blanks(from);
        if (position < limit) {
            throw unexpected(position, "the end of the message after one value");
        }
    }

    int string(int quote) {
        escaped = false;
        int position = quote + 1;
        while (true) {
            while (position <= limit - Long.BYTES) {
                long flags = PlainScalar.notText(LittleEndian.readLong(bytes, position));
                if (flags != 0) {
                    position += Long.numberOfTrailingZeros(flags) >>> 3;
                    break;
                }
                position += Long.BYTES;
            }
            int c = at(position);
            if (c == '"') {
                return position + 1;
            }
            position = c >= ' ' && c != '\\' ? position + 1 : special(position);
        }
    }

    private int special(int from) {
        int position = from;
        if (at(position) == '\\') {
            escaped = true;
            return escape(position + 1);
        }
        while (at(position) < 0) {
            int length = sequenceLength(bytes, position, limit);
            if (length == 0) {
                throw unexpected(position, "text");
            }
            position += length;
        }
        if (position == from) {
            throw unexpected(position, position < limit ? "an escape for a control character" : "a closing quote");
        }
        return position;
    }

    private int escape(int position) {
        if (at(position) != 'u') {
            if ("\"\\/bfnrt".indexOf(at(position)) < 0) {
                throw unexpected(position, "a valid escape after the backslash");
            }
            return position + 1;
        }
        for (int digit = position + 1; digit <= position + 4; digit++) {
            if (!HexFormat.isHexDigit(at(digit))) {
                throw unexpected(digit, "a hexadecimal digit");
            }
        }
        return position + 5;
    }

    private int word(int position, String word) {
        for (int index = 1; index < word.length(); index++) {
            if (at(position + index) != word.charAt(index)) {
                throw unexpected(position + index, "the rest of " + word);
            }
        }
        return position + word.length();
    }

    private int number(int from) {
        int position = at(from) == '-' ? from + 1 : from;
        if (at(position) > '9') {
            return nonFinite(from, position);
        }
        position = at(position) == '0' ? position + 1 : digits(position, position == from ? "a value" : "a digit");
        if (at(position) == '.') {
            position = digits(position + 1, "a digit");
        }
        if ((at(position) | ' ') == 'e') {
            position++;
            position = digits(at(position) == '-' || at(position) == '+' ? position + 1 : position, "a digit");
        }
        return position;
    }

    private int nonFinite(int from, int letter) {
        String word = at(letter) == 'N' && letter == from ? "NaN" : "Infinity";
        boolean isWord =
                limit - letter >= word.length() && new String(bytes, letter, word.length(), UTF_8).equals(word);
        if (isWord && nanAllowed) {
            return letter + word.length();
        }
        MismatchException wrong = unexpected(letter, letter == from ? "a value" : "a digit");
        throw isWord ? new MismatchException(wrong.reason() + "; a topic with allow_nan: true takes " + word) : wrong;
    }

    private int digits(int from, String expected) {
        int position = from;
        int run = Long.BYTES;
        for (; run == Long.BYTES && position <= limit - Long.BYTES; position += run) {
            run = PlainScalar.leadingDigits(LittleEndian.readLong(bytes, position));
        }
        while (run == Long.BYTES && position < limit && (char) (bytes[position] - '0') <= 9) {
            position++;
        }
        if (position == from) {
            throw unexpected(position, expected);
        }
        return position;
    }

    /** The length of the well-formed UTF-8 sequence that begins with a byte beyond ASCII, or 0. */
    static int sequenceLength(byte[] bytes, int position, int limit) {
        int first = bytes[position] & 0xFF;
        int length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
        if (first < 0xC2 || first > 0xF4 || length > limit - position) {
            return 0;
        }
        // These bounds leave out overlong forms, surrogates, and all beyond U+10FFFF.
        int least = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
        int most = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
        int second = bytes[position + 1] & 0xFF;
        boolean valid = second >= least && second <= most;
        for (int index = 2; index < length; index++) {
            valid &= (bytes[position + index] & 0xC0) == 0x80;
        }
        return valid ? length : 0;
    }

    private MismatchException unexpected(int position, String expected) {
        int first = at(origin) & 0xFF;
        int second = at(origin + 1) & 0xFF;
        if (blanks(origin) >= limit) {
            return new MismatchException("not JSON: the message is empty");
        }
        if (limit - origin >= 2 && ((first == 0) != (second == 0) || (first >= 0xFE && second >= 0xFE))) {
            return new MismatchException("not UTF-8: the message looks like UTF-16 or binary data");
        }
        if (first == 0xEF && second == 0xBB && (at(origin + 2) & 0xFF) == 0xBF) {
            return new MismatchException("not JSON: the message starts with a UTF-8 byte order mark");
        }
        if (position >= limit) {
            return new MismatchException("not JSON: the message is cut off; expected " + expected);
        }
        int c = at(position);
        int length = c < 0 ? sequenceLength(bytes, position, limit) : 1;
        String where = " at byte " + (position - origin + 1);
        String hex = "0x" + HexFormat.of().withUpperCase().toHexDigits((byte) c);
        if (length == 0) {
            return new MismatchException("not UTF-8: found " + hex + where + "; JSON must be encoded as UTF-8");
        }
        String found = c >= 0 && c < ' ' ? hex : "'" + new String(bytes, position, length, UTF_8) + "'";
        return new MismatchException("not JSON: expected " + expected + where + ", found " + found);
    }
}

package io.weir.api.input;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * Finds the end of one JSON value, checking its grammar and UTF-8. It takes the bytes in pieces of any size.
 *
 * <p>Jackson's non-blocking parser decodes every name and string, which makes a whole {@code weir publish} take about
 * a fifth more CPU time. It also accepts {@code {"a":1,}} and {@code {"a":}} if their bytes arrive one by one.
 */
final class JsonBoundaryScanner {
    /** Only bounds the scanner's memory; a server sets a lower limit. */
    private static final int MAX_DEPTH = 1 << 16;

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;

    // White space may come in the states up to AFTER_VALUE.
    private static final int VALUE = 0;
    private static final int VALUE_OR_CLOSE = 1;
    private static final int NAME = 2;
    private static final int NAME_OR_CLOSE = 3;
    private static final int COLON = 4;
    private static final int AFTER_VALUE = 5;
    private static final int STRING = 6;
    private static final int ESCAPE = 7;
    private static final int HEX = 8;
    private static final int UTF8_TAIL = 9;
    private static final int LITERAL = 10;
    private static final int MINUS = 11;
    private static final int ZERO = 12;
    private static final int INTEGER = 13;
    private static final int POINT = 14;
    private static final int FRACTION = 15;
    private static final int EXPONENT_MARK = 16;
    private static final int EXPONENT_SIGN = 17;
    private static final int EXPONENT = 18;
    private static final int BROKEN = 19;

    /** Why {@link #scan} returned. */
    enum Stop {
        /** It used all the bytes. */
        HUNGRY,
        /** It just passed a line feed inside the value. */
        NEW_LINE,
        COMPLETE,
        /** The next byte cannot come here. */
        INVALID
    }

    private final boolean allowNan;
    private Stop stop = Stop.HUNGRY;
    private int state;
    private int afterString;
    private byte[] closers = new byte[64];
    private int depth;
    private String literal = "";
    private int pending;
    private int tailMin;
    private int tailMax;

    JsonBoundaryScanner(boolean allowNan) {
        this.allowNan = allowNan;
    }

    void reset() {
        state = VALUE;
        depth = 0;
    }

    Stop stop() {
        return stop;
    }

    /** Whether the bytes so far are a number, which only the next byte or the end of the input can end. */
    boolean isNumber() {
        return depth == 0 && endsNumber(state);
    }

    /** Returns the index of the first byte that it did not take. */
    int scan(byte[] bytes, int from, int to) {
        int now = state;
        int i = from;
        Stop reason = Stop.HUNGRY;
        while (i < to) {
            if (now == STRING) {
                i = skipPlainText(bytes, i, to);
                if (i == to) {
                    break;
                }
            }
            int b = bytes[i] & 0xff;
            if (b <= ' ' && now <= AFTER_VALUE && (b == ' ' || b == '\n' || b == '\r' || b == '\t')) {
                i++;
                if (b == '\n') {
                    reason = Stop.NEW_LINE;
                    break;
                }
                continue;
            }
            int next = step(now, b);
            if (next != BROKEN) {
                i++;
            } else if (endsNumber(now)) {
                next = AFTER_VALUE;
            } else {
                reason = Stop.INVALID;
                break;
            }
            now = next;
            if (now == AFTER_VALUE && depth == 0) {
                reason = Stop.COMPLETE;
                break;
            }
        }
        state = now;
        stop = reason;
        return i;
    }

    /** Passes ASCII that needs no thought in a string, eight bytes at a time. */
    private static int skipPlainText(byte[] bytes, int from, int to) {
        int i = from;
        for (; i <= to - Long.BYTES; i += Long.BYTES) {
            long word = (long) WORDS.get(bytes, i);
            long special =
                    (word | (word - ONES * ' ') | ((word ^ (ONES * '"')) - ONES) | ((word ^ (ONES * '\\')) - ONES))
                            & HIGH_BITS;
            if (special != 0) {
                return i + (Long.numberOfTrailingZeros(special) >>> 3);
            }
        }
        return i;
    }

    private int step(int now, int b) {
        return switch (now) {
            case STRING -> b == '"' ? afterString : inString(b);
            case COLON -> b == ':' ? VALUE : BROKEN;
            case AFTER_VALUE -> b != ',' ? close(b) : closers[depth - 1] == '}' ? NAME : VALUE;
            case NAME -> b == '"' ? openString(COLON) : BROKEN;
            case NAME_OR_CLOSE -> b == '"' ? openString(COLON) : close(b);
            case VALUE -> openValue(b);
            case VALUE_OR_CLOSE -> b == ']' ? close(b) : openValue(b);
            case INTEGER -> isDigit(b) ? INTEGER : afterInteger(b);
            default -> rareStep(now, b);
        };
    }

    private int rareStep(int now, int b) {
        return switch (now) {
            case ESCAPE -> {
                pending = 4;
                yield b == 'u' ? HEX : "\"\\/bfnrt".indexOf(b) >= 0 ? STRING : BROKEN;
            }
            case HEX -> !HexFormat.isHexDigit(b) ? BROKEN : --pending == 0 ? STRING : HEX;
            case UTF8_TAIL -> b < tailMin || b > tailMax ? BROKEN : expectTail(pending - 1, 0x80, 0xbf);
            case LITERAL ->
                b != literal.charAt(pending) ? BROKEN : ++pending == literal.length() ? AFTER_VALUE : LITERAL;
            case MINUS ->
                b == '0' ? ZERO : isDigit(b) ? INTEGER : b == 'I' && allowNan ? openLiteral("Infinity") : BROKEN;
            case ZERO -> afterInteger(b);
            case POINT -> isDigit(b) ? FRACTION : BROKEN;
            case FRACTION -> isDigit(b) ? FRACTION : b == 'e' || b == 'E' ? EXPONENT_MARK : BROKEN;
            case EXPONENT_MARK -> b == '+' || b == '-' ? EXPONENT_SIGN : isDigit(b) ? EXPONENT : BROKEN;
            default -> isDigit(b) ? EXPONENT : BROKEN;
        };
    }

    private int openValue(int b) {
        return switch (b) {
            case '"' -> openString(AFTER_VALUE);
            case '{' -> open('}', NAME_OR_CLOSE);
            case '[' -> open(']', VALUE_OR_CLOSE);
            case 't' -> openLiteral("true");
            case 'f' -> openLiteral("false");
            case 'n' -> openLiteral("null");
            case 'N', 'I' -> allowNan ? openLiteral(b == 'N' ? "NaN" : "Infinity") : BROKEN;
            case '-' -> MINUS;
            case '0' -> ZERO;
            default -> isDigit(b) ? INTEGER : BROKEN;
        };
    }

    private int openString(int after) {
        afterString = after;
        return STRING;
    }

    private int openLiteral(String word) {
        literal = word;
        pending = 1;
        return LITERAL;
    }

    private int open(char closer, int next) {
        if (depth == MAX_DEPTH) {
            return BROKEN;
        }
        if (depth == closers.length) {
            closers = Arrays.copyOf(closers, 2 * depth);
        }
        closers[depth++] = (byte) closer;
        return next;
    }

    private int close(int b) {
        if (b != closers[depth - 1]) {
            return BROKEN;
        }
        depth--;
        return AFTER_VALUE;
    }

    private int inString(int b) {
        if (b < 0x80) {
            return b == '\\' ? ESCAPE : b < ' ' ? BROKEN : STRING;
        }
        if (b < 0xc2 || b > 0xf4) {
            return BROKEN;
        }
        // The narrower ranges rule out overlong forms, surrogates and code points past U+10FFFF.
        return expectTail(
                b < 0xe0 ? 1 : b < 0xf0 ? 2 : 3,
                b == 0xe0 ? 0xa0 : b == 0xf0 ? 0x90 : 0x80,
                b == 0xed ? 0x9f : b == 0xf4 ? 0x8f : 0xbf);
    }

    private int expectTail(int count, int min, int max) {
        pending = count;
        tailMin = min;
        tailMax = max;
        return count == 0 ? STRING : UTF8_TAIL;
    }

    private static int afterInteger(int b) {
        return b == '.' ? POINT : b == 'e' || b == 'E' ? EXPONENT_MARK : BROKEN;
    }

    private static boolean endsNumber(int state) {
        return state == INTEGER || state == ZERO || state == FRACTION || state == EXPONENT;
    }

    private static boolean isDigit(int b) {
        return b >= '0' && b <= '9';
    }

    /** Says why the scan could not take this byte. */
    String explain(int b) {
        if (state == UTF8_TAIL || (state == STRING && b >= 0x80) || b >= 0xf8) {
            return "not valid UTF-8: the encoding breaks";
        }
        if (depth == MAX_DEPTH) {
            return "nested too deeply (limits.json_depth)";
        }
        String expected = switch (state) {
            case VALUE, VALUE_OR_CLOSE -> "a value";
            case NAME, NAME_OR_CLOSE -> "a name in double quotes";
            case COLON -> "':'";
            case AFTER_VALUE -> "',' or '" + (char) closers[depth - 1] + "'";
            case STRING -> "text or an escape";
            case ESCAPE -> "an escape such as \\n or \\\\";
            case HEX -> "four hex digits after \\u";
            case LITERAL -> "the word " + literal;
            default -> "a digit";
        };
        return unexpected(expected, b) + habit(b);
    }

    /** Names what other languages allow here. */
    private String habit(int b) {
        if ((b == 'N' || b == 'I') && depth > 0 && (state <= VALUE_OR_CLOSE || state == MINUS)) {
            return " (JSON has no NaN, Infinity or None; see allow_nan)";
        }
        if (depth > 0 && b == closers[depth - 1] && (state == NAME || (state == VALUE && b == ']'))) {
            return " (JSON allows no trailing comma)";
        }
        return (b == '/' || b == '#') && state <= AFTER_VALUE ? " (JSON has no comments)" : "";
    }

    static String unexpected(String expected, int b) {
        if (b == InputDecoder.SUBSTITUTE) {
            return "not valid text: half a UTF-16 character, or byte 0x1a,";
        }
        String found = b >= ' ' && b < 0x7f
                ? "'" + (char) b + "'"
                : "byte 0x" + HexFormat.of().toHexDigits((byte) b) + (b < 0x80 ? "" : " (not ASCII, or not UTF-8)");
        return "not valid JSON: expected " + expected + " but found " + found;
    }
}

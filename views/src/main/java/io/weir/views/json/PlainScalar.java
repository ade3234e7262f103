package io.weir.views.json;

import io.weir.lake.message.LittleEndian;

/**
 * Finds the end of the commonest values, eight bytes at a time: strings with no escapes, numbers with no sign or
 * exponent, and the three words. It declines all else, so {@link JsonScanner} alone names what is wrong.
 */
final class PlainScalar {
    static final int DECLINED = Integer.MAX_VALUE;

    /** The most that is read of a number. */
    private static final int REACH = 5 * Long.BYTES;

    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final int LONGEST_DIGITS = 2 * Long.BYTES;

    private static final int TRUE = 't' | 'r' << 8 | 'u' << 16 | 'e' << 24;
    private static final int NULL = 'n' | 'u' << 8 | 'l' << 16 | 'l' << 24;
    private static final long FALSE = 'f' | 'a' << 8 | 'l' << 16 | 's' << 24 | (long) 'e' << 32;

    private PlainScalar() {}

    /** The last position at which {@link #end} may start to read. */
    static int last(byte[] bytes, int limit) {
        return Math.min(limit, bytes.length - REACH);
    }

    /** The position after the value. The caller must take any that is past its message's end as {@link #DECLINED}. */
    static int end(byte[] bytes, int start, int last) {
        if (start > last) {
            return DECLINED;
        }
        long word = LittleEndian.readLong(bytes, start);
        if ((byte) word == '"') {
            return string(bytes, start + 1, last);
        }
        if ((byte) word <= '9') {
            return number(bytes, start, word);
        }
        int length = (int) word == TRUE || (int) word == NULL ? 4 : (word & 0xFF_FFFF_FFFFL) == FALSE ? 5 : 0;
        return length == 0 ? DECLINED : start + length;
    }

    private static int string(byte[] bytes, int content, int last) {
        for (int position = content; position <= last; ) {
            long word = LittleEndian.readLong(bytes, position);
            long flags = notText(word);
            if (flags == 0) {
                position += Long.BYTES;
                continue;
            }
            int plainBits = Long.numberOfTrailingZeros(flags) - 7;
            position += plainBits >>> 3;
            if ((byte) (word >>> plainBits) == '"') {
                return position + 1;
            }
            int length = characterBytes(LittleEndian.readInt(bytes, position));
            if (length == 0) {
                break;
            }
            position += length;
        }
        return DECLINED;
    }

    /** The length of the well-formed character of two or three bytes that a word begins with, or 0. */
    private static int characterBytes(int word) {
        if ((word & 0xC0E0) == 0x80C0) {
            return (word & 0x1E) == 0 ? 0 : 2;
        }
        // These bits tell overlong forms and surrogates.
        int range = word & 0x200F;
        return (word & 0xC0C0F0) == 0x8080E0 && range != 0 && range != 0x200D ? 3 : 0;
    }

    /** Flags quotes, backslashes, control characters and non-ASCII. The lowest flag is never a false one. */
    static long notText(long word) {
        return (((word ^ (ONES * '"')) - ONES) | ((word ^ (ONES * '\\')) - ONES) | (word - ONES * ' ') | word)
                & HIGH_BITS;
    }

    private static int number(byte[] bytes, int start, long word) {
        int whole = digits(bytes, start, word);
        if (whole == 0 || (whole > 1 && (byte) word == '0')) {
            return DECLINED;
        }
        int position = start + whole;
        if (bytes[position] == '.') {
            int fraction = digits(bytes, position + 1, LittleEndian.readLong(bytes, position + 1));
            if (fraction == 0) {
                return DECLINED;
            }
            position += 1 + fraction;
        }
        return (bytes[position] | ' ') == 'e' ? DECLINED : position;
    }

    /** How many digits begin with this word, or 0 if they are too many. */
    private static int digits(byte[] bytes, int start, long word) {
        int count = leadingDigits(word);
        if (count < Long.BYTES) {
            return count;
        }
        return (count + leadingDigits(LittleEndian.readLong(bytes, start + Long.BYTES))) % LONGEST_DIGITS;
    }

    /** A loop over the bytes would cost a wrongly guessed branch at each number's end. */
    static int leadingDigits(long word) {
        return Long.numberOfTrailingZeros(((word - ONES * '0') | (word + ONES * (0x7F - '9'))) & HIGH_BITS) >>> 3;
    }
}

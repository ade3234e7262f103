package io.weir.views.convert;

import io.weir.lake.message.LittleEndian;
import io.weir.views.json.JsonIndex;
import io.weir.views.type.Type;
import io.weir.views.vector.BytesVector;
import io.weir.views.vector.DoubleVector;
import io.weir.views.vector.LongVector;
import io.weir.views.vector.Vector;

/**
 * Converts the commonest spellings straight from the payload: text with no escapes, numbers of up to eight characters,
 * and UTC times in the minute of the one before. It declines all else, so {@link ScalarConverter} alone has the rules.
 */
final class FastScalarConverter {
    private static final long ONES = 0x0101010101010101L;
    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final int MINUTE_BYTES = "2026-03-01T10:00".length();
    private static final int SECONDS_BYTES = ":00".length();

    private enum Way {
        NONE,
        TEXT,
        BOOLEAN,
        SCALED,
        DOUBLE,
        TIMESTAMP
    }

    private final Way way;
    private final int scale;
    private final long bound;
    private long mantissa;
    private int decimals;
    /** The text of a minute. Zeros are in no JSON, so at first it matches none. */
    private long minuteHead;

    private long minuteTail;
    private long minuteMicros;

    FastScalarConverter(Type type, Conversion conversion) {
        if (type instanceof Type.Decimal decimal) {
            // Eight digits, scaled by ten more, still fit a long.
            way = decimal.fitsLong()
                            && decimal.scale() <= 10
                            && conversion.formats().isEmpty()
                    ? Way.SCALED
                    : Way.NONE;
            scale = decimal.scale();
            bound = way == Way.SCALED ? NumberText.powerOfTen(decimal.precision()) : 0;
            return;
        }
        scale = 0;
        bound = Integer.MAX_VALUE;
        way = !(type instanceof Type.Scalar scalar)
                ? Way.NONE
                : switch (scalar) {
                    case STRING -> Way.TEXT;
                    case BOOLEAN -> Way.BOOLEAN;
                    case INT, LONG -> Way.SCALED;
                    case DOUBLE -> Way.DOUBLE;
                    case TIMESTAMP -> conversion.formats().isEmpty() ? Way.TIMESTAMP : Way.NONE;
                    default -> Way.NONE;
                };
    }

    /** Returns whether it has added the value. */
    boolean append(JsonIndex jsonIndex, int token, Vector out) {
        byte[] bytes = jsonIndex.bytes();
        int start = jsonIndex.start(token);
        int end = jsonIndex.end(token);
        int first = bytes[start];
        if (way == Way.TEXT) {
            if (first != '"' || jsonIndex.hasEscapes(token)) {
                return false;
            }
            ((BytesVector) out).add(bytes, start + 1, end - start - 2);
        } else if (way == Way.SCALED) {
            if (!readNumber(bytes, first == '-' ? start + 1 : start, end) || decimals > scale) {
                return false;
            }
            long unscaled = mantissa * NumberText.powerOfTen(scale - decimals);
            if (unscaled >= bound) {
                return false;
            }
            ((LongVector) out).add(first == '-' ? -unscaled : unscaled);
        } else if (way == Way.DOUBLE) {
            if (!readNumber(bytes, first == '-' ? start + 1 : start, end)) {
                return false;
            }
            // Both operands are exact, so the one rounding is the right one.
            double value = (double) mantissa / NumberText.powerOfTen(decimals);
            ((DoubleVector) out).add(first == '-' ? -value : value);
        } else if (way == Way.BOOLEAN && (first == 't' || first == 'f')) {
            ((LongVector) out).add(first == 't' ? 1 : 0);
        } else {
            return way == Way.TIMESTAMP && appendTime(bytes, start + 1, end - 1, (LongVector) out);
        }
        return true;
    }

    /** Takes digits, with a point or without, from a value that is known to be JSON. No branch depends on their number. */
    private boolean readNumber(byte[] bytes, int start, int end) {
        int length = end - start;
        if (length > Long.BYTES || end < Long.BYTES || (char) (bytes[start] - '0') > 9) {
            return false;
        }
        // The number's last character is the word's highest byte, and all before its first become zero digits.
        long word = (LittleEndian.readLong(bytes, end - Long.BYTES) ^ (ONES * '0')) & (-1L << (Byte.SIZE * -length));
        if ((word & ONES * 0x40) != 0) {
            return false;
        }
        long point = word & ONES * 0x10;
        decimals = 0;
        if (point != 0) {
            decimals = Long.numberOfLeadingZeros(point) >>> 3;
            long whole = (point >>> 4) - 1;
            word = (word & whole) << Byte.SIZE | (word & (~whole << Byte.SIZE));
        }
        word = (word * 10 + (word >>> 8)) & 0x00FF00FF00FF00FFL;
        word = (word * 100 + (word >>> 16)) & 0x0000FFFF0000FFFFL;
        mantissa = (word * 10_000 + (word >>> 32)) & 0xFFFFFFFFL;
        return true;
    }

    private boolean appendTime(byte[] bytes, int start, int end, LongVector out) {
        long micros = microsInMinute(bytes, start, end);
        if (micros < 0
                || LittleEndian.readLong(bytes, start) != minuteHead
                || LittleEndian.readLong(bytes, start + Long.BYTES) != minuteTail) {
            return false;
        }
        out.add(minuteMicros + micros);
        return true;
    }

    /** Hears of a value that it declined, and that has just been added. */
    void learn(JsonIndex jsonIndex, int token, Vector out) {
        if (way == Way.TIMESTAMP && !jsonIndex.hasEscapes(token)) {
            byte[] bytes = jsonIndex.bytes();
            int start = jsonIndex.start(token) + 1;
            long micros = microsInMinute(bytes, start, jsonIndex.end(token) - 1);
            int hour = start + "2026-03-01T".length();
            // 24:00 is a time only with no seconds.
            if (micros >= 0 && bytes[hour - 1] == 'T' && (bytes[hour] != '2' || bytes[hour + 1] != '4')) {
                minuteHead = LittleEndian.readLong(bytes, start);
                minuteTail = LittleEndian.readLong(bytes, start + Long.BYTES);
                minuteMicros = ((LongVector) out).get(out.size() - 1) - micros;
            }
        }
    }

    /** Reads what follows the minute, if it is like {@code :07Z} or {@code :07.25Z}. Otherwise it is negative. */
    private static long microsInMinute(byte[] bytes, int start, int end) {
        int colon = start + MINUTE_BYTES;
        int point = colon + SECONDS_BYTES;
        int digits = end - point - 2;
        if (end <= point || bytes[end - 1] != 'Z' || bytes[colon] != ':' || digits == 0 || digits > 6) {
            return -1;
        }
        int tens = bytes[colon + 1] - '0';
        int units = bytes[colon + 2] - '0';
        boolean valid = (char) tens <= 5 && (char) units <= 9 && (digits < 0 || bytes[point] == '.');
        int fraction = 0;
        for (int at = point + 1; at < end - 1; at++) {
            valid &= (char) (bytes[at] - '0') <= 9;
            fraction = fraction * 10 + bytes[at] - '0';
        }
        return valid ? (tens * 10 + units) * MICROS_PER_SECOND + fraction * NumberText.powerOfTen(6 - digits) : -1;
    }
}

package io.weir.views.convert;

import com.fasterxml.jackson.core.io.NumberInput;
import io.weir.views.json.Slice;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.stream.LongStream;

/**
 * A decimal number read from its digits, exactly. The work is linear in the text, whatever its exponent says. One
 * instance is reused for many numbers.
 */
final class NumberText {
    private static final int LONG_DIGITS = 18;
    private static final int WIDEST_DECIMAL = 38;
    private static final int KEPT_DIGITS = 2 * WIDEST_DECIMAL + 4;
    private static final long EXPONENT_CAP = 1L << 40;
    private static final long[] POWERS =
            LongStream.iterate(1, power -> power * 10).limit(LONG_DIGITS + 2).toArray();
    private static final double[] EXACT_POWERS = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
        1e20, 1e21, 1e22
    };

    private final char[] scratch = new char[32];
    private boolean negative;

    /** How many digits there are from the first to the last that is not zero. */
    private int digits;

    /** Those digits, or negative if a long cannot hold them. */
    private long mantissa;

    /** The power of ten that the last of them stands for. */
    private long exponent;

    static long powerOfTen(int exponent) {
        return POWERS[exponent];
    }

    /** Takes JSON's numbers, and also a plus sign, leading zeros, and a point with digits on one side only. */
    boolean read(Slice text) {
        byte[] bytes = text.bytes();
        int end = text.end();
        int at = text.start();
        negative = at < end && bytes[at] == '-';
        at += at < end && (negative || bytes[at] == '+') ? 1 : 0;
        int first = at;
        int point = -1;
        int count = 0;
        int zeros = 0;
        long value = 0;
        for (; at < end; at++) {
            int digit = bytes[at] - '0';
            if (digit > 0 && digit <= 9) {
                count += zeros + 1;
                value = count <= LONG_DIGITS + 1 ? value * POWERS[zeros + 1] + digit : -1;
                zeros = 0;
            } else if (digit == 0) {
                zeros += count > 0 ? 1 : 0;
            } else if (bytes[at] == '.' && point < 0) {
                point = at;
            } else {
                break;
            }
        }
        digits = count;
        mantissa = value;
        exponent = zeros - (point < 0 ? 0L : at - point - 1L);
        boolean valid = at - first > (point < 0 ? 0 : 1) && (at == end || readExponent(bytes, at, end));
        exponent = count == 0 ? 0 : exponent;
        return valid;
    }

    private boolean readExponent(byte[] bytes, int letter, int end) {
        int at = letter + 1;
        boolean minus = at < end && bytes[at] == '-';
        at += at < end && (minus || bytes[at] == '+') ? 1 : 0;
        if ((bytes[letter] | ' ') != 'e' || at == end) {
            return false;
        }
        long value = 0;
        for (; at < end; at++) {
            if (bytes[at] < '0' || bytes[at] > '9') {
                return false;
            }
            value = Math.min(EXPONENT_CAP, value * 10 + bytes[at] - '0');
        }
        exponent += minus ? -value : value;
        return true;
    }

    boolean isZero() {
        return digits == 0;
    }

    /** Whether it has no more than {@code scale} decimal places, trailing zeros aside. */
    boolean isExactAt(int scale) {
        return digits == 0 || exponent + scale >= 0;
    }

    /**
     * The number times ten to the {@code scale}, rounded.
     *
     * @param text what was last read
     * @throws ArithmeticException if a long cannot hold it
     */
    long toLong(Slice text, int scale, RoundingMode rounding) {
        if (digits == 0) {
            return 0;
        }
        long shift = exponent + scale;
        if (mantissa > 0 && Math.abs(shift) <= LONG_DIGITS) {
            long signed = negative ? -mantissa : mantissa;
            if (shift >= 0) {
                return Math.multiplyExact(signed, POWERS[(int) shift]);
            }
            if (rounding == RoundingMode.FLOOR) {
                return Math.floorDiv(signed, POWERS[(int) -shift]);
            }
        }
        return toDecimal(text, scale, rounding).unscaledValue().longValueExact();
    }

    /** Throws {@link ArithmeticException} if no decimal type is wide enough. */
    BigDecimal toDecimal(Slice text, int scale, RoundingMode rounding) {
        long magnitude = digits + exponent;
        if (magnitude > WIDEST_DECIMAL) {
            throw new ArithmeticException();
        }
        BigDecimal value;
        if (magnitude < -WIDEST_DECIMAL - 1) {
            // All numbers this small round alike.
            value = BigDecimal.valueOf(1, WIDEST_DECIMAL + 2);
        } else if (mantissa >= 0) {
            value = BigDecimal.valueOf(mantissa, (int) -exponent);
        } else {
            value = leadingDigits(text, (int) magnitude);
        }
        return (negative ? value.negate() : value).setScale(scale, rounding);
    }

    /** Digits far beyond any scale matter to rounding only in that there are some, so a final 1 stands for them. */
    private BigDecimal leadingDigits(Slice text, int magnitude) {
        StringBuilder kept = new StringBuilder();
        for (int at = text.start(); kept.length() < Math.min(digits, KEPT_DIGITS); at++) {
            byte c = text.bytes()[at];
            if (c >= (kept.isEmpty() ? '1' : '0')) {
                kept.append((char) c);
            }
        }
        kept.append(digits > KEPT_DIGITS ? "1" : "");
        return new BigDecimal(kept.toString()).scaleByPowerOfTen(magnitude - kept.length());
    }

    /** The nearest double. */
    double toDouble(Slice text) {
        if (mantissa >= 0 && mantissa < 1L << 53 && Math.abs(exponent) < EXACT_POWERS.length) {
            // Both operands are exact, so the one rounding is the right one.
            double power = EXACT_POWERS[(int) Math.abs(exponent)];
            double value = exponent < 0 ? mantissa / power : mantissa * power;
            return negative ? -value : value;
        }
        return NumberInput.parseDouble(chars(text), 0, text.length(), true);
    }

    /** The nearest float. */
    float toFloat(Slice text) {
        return NumberInput.parseFloat(chars(text), 0, text.length(), true);
    }

    private char[] chars(Slice text) {
        char[] chars = text.length() <= scratch.length ? scratch : new char[text.length()];
        for (int index = 0; index < text.length(); index++) {
            chars[index] = (char) text.bytes()[text.start() + index];
        }
        return chars;
    }
}

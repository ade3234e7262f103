package io.weir.views.convert;

import io.weir.views.json.Slice;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;

/** Reads ISO 8601 dates and times from bytes, in the forms that programs really write. One instance is reused. */
final class IsoTime {
    static final int NO_OFFSET = Integer.MIN_VALUE;
    static final long NO_TIME = -1;

    private static final long MICROS_PER_DAY = 86_400_000_000L;

    /** Not its array, which would stay in memory after its batch. */
    private Slice source = new Slice();

    private int at;
    private int end;
    private boolean valid;

    private int lastDate = -1;
    private long epochDay;
    private long microOfDay;
    private int offsetSeconds;

    long epochDay() {
        return epochDay;
    }

    /** {@link #NO_TIME} if there was only a date. */
    long microOfDay() {
        return microOfDay;
    }

    int offsetSeconds() {
        return offsetSeconds;
    }

    /** A date, perhaps with a time, perhaps with an offset. */
    boolean readDateTime(Slice text) {
        start(text);
        int year = number(4, 9999);
        boolean dashes = take('-');
        int month = number(2, 12);
        valid &= dashes == take('-');
        int day = number(2, 31);
        if (!valid || !setDate(year, month, day)) {
            return false;
        }
        if (at == end) {
            // Eight bare digits could as well be a count of seconds.
            return dashes;
        }
        valid = take('T') || take('t') || (dashes && take(' '));
        time(true);
        if (at < end) {
            offset();
        }
        return valid && at == end && microOfDay <= MICROS_PER_DAY;
    }

    /** A time of day, with no offset. */
    boolean readTime(Slice text) {
        start(text);
        time(false);
        return valid && at == end && microOfDay < MICROS_PER_DAY;
    }

    private void start(Slice text) {
        source = text;
        at = text.start();
        end = text.end();
        valid = true;
        microOfDay = NO_TIME;
        offsetSeconds = NO_OFFSET;
    }

    private boolean setDate(int year, int month, int day) {
        int date = (year * 100 + month) * 100 + day;
        if (date != lastDate) {
            if (month == 0 || day == 0 || day > Month.of(month).length(Year.isLeap(year))) {
                return false;
            }
            epochDay = LocalDate.of(year, month, day).toEpochDay();
            lastDate = date;
        }
        return true;
    }

    private void time(boolean colonsOptional) {
        int hour = number(2, 24);
        boolean colons = take(':');
        valid &= colons || colonsOptional;
        int minute = number(2, 59);
        int second = 0;
        long micros = 0;
        if (colons ? take(':') : isDigit()) {
            second = number(2, 59);
            if (take('.') || take(',')) {
                valid &= isDigit();
                for (int worth = 100_000; isDigit(); worth /= 10) {
                    micros += (long) worth * (source.bytes()[at++] - '0');
                }
            }
        }
        microOfDay = ((hour * 60L + minute) * 60 + second) * 1_000_000 + micros;
    }

    private void offset() {
        take(' ');
        if (take('Z') || take('z') || take("UTC") || take("GMT")) {
            offsetSeconds = 0;
        } else {
            boolean west = take('-');
            valid &= west || take('+');
            int seconds = number(2, 18) * 3600;
            if (take(':') || isDigit()) {
                seconds += number(2, 59) * 60;
                seconds += take(':') ? number(2, 59) : 0;
            }
            offsetSeconds = west ? -seconds : seconds;
        }
        // A zone's name after the offset, as in RFC 9557, does not change the instant.
        if (take('[') && at < end && source.bytes()[end - 1] == ']') {
            at = end;
        } else {
            valid &= source.bytes()[at - 1] != '[';
        }
    }

    private int number(int length, int most) {
        int value = 0;
        for (int index = 0; index < length; index++) {
            if (!isDigit()) {
                valid = false;
                return 0;
            }
            value = value * 10 + source.bytes()[at++] - '0';
        }
        valid &= value <= most;
        return value;
    }

    private boolean isDigit() {
        return at < end && (char) (source.bytes()[at] - '0') <= 9;
    }

    private boolean take(char wanted) {
        boolean found = at < end && source.bytes()[at] == wanted;
        at += found ? 1 : 0;
        return found;
    }

    private boolean take(String word) {
        for (int index = 0; index < word.length(); index++) {
            if (at + index >= end || source.bytes()[at + index] != word.charAt(index)) {
                return false;
            }
        }
        at += word.length();
        return true;
    }
}

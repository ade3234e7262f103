package io.weir.views.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.io.NumberOutput;
import com.google.common.base.Utf8;
import io.weir.lake.message.LittleEndian;
import io.weir.views.json.MismatchException;
import io.weir.views.json.Slice;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Gathers one payload's JSON. A few bytes can stand for any amount of it, so it has a limit of size and of depth. */
final class JsonOutput {
    static final int MAX_DEPTH = 256;

    private static final byte[] TRUE = "true".getBytes(UTF_8);
    private static final byte[] FALSE = "false".getBytes(UTF_8);
    private static final long EACH_BYTE = 0x0101010101010101L;
    private static final int MILLION = 1_000_000;
    /** The most that a number or a time takes. */
    private static final int SCALAR_BYTES = 48;

    private static final int KEPT_BYTES = 1 << 16;
    private static final long USUAL_LIMIT = 32 << 20;
    private static final int SECONDS_PER_DAY = 86_400;
    private static final int NANOS_PER_SECOND = 1_000_000_000;

    /** About the year 300,000,000, within which Java can reckon. */
    private static final long MAX_SECONDS = 10_000_000_000_000_000L;

    private byte[] bytes = new byte[0];
    private int size;
    private long left;
    private int depth;
    private @Nullable Excerpt excerpt;
    private boolean skipping;

    void begin(int payloadBytes) {
        begin(payloadBytes, null);
    }

    /** @param wanted if given, it may refuse what would pass without, but passes nothing that would be refused */
    void begin(int payloadBytes, @Nullable Excerpt wanted) {
        excerpt = wanted;
        skipping = false;
        size = 0;
        depth = 0;
        left = Math.min(
                Integer.MAX_VALUE / 2,
                Math.max(4L * payloadBytes, Math.min(USUAL_LIMIT, (1 << 20) + 32L * payloadBytes)));
    }

    Slice finish(Slice into) {
        return into.set(bytes, 0, size);
    }

    /** Lets go of the room that a large payload took. */
    void trim() {
        if (bytes.length > KEPT_BYTES) {
            bytes = new byte[0];
        }
    }

    /** Counts work that writes nothing towards the limit. */
    void spend(long amount) {
        left -= amount;
        if (left < size) {
            throw new MismatchException("stands for too many values for its size");
        }
    }

    /** Whether a value is left out, in which case the most that it could take is counted. */
    private boolean skips(long mostBytes) {
        if (skipping) {
            spend(mostBytes);
        }
        return skipping;
    }

    private void reserve(long more) {
        if (bytes.length - size < more) {
            if (size + more > left + Short.MAX_VALUE) {
                spend(more);
            }
            bytes = Arrays.copyOf(bytes, (int) Math.max(size + more, Math.max(1024, 2L * size)));
        }
    }

    void enter() {
        spend(1);
        if (++depth > MAX_DEPTH || (excerpt != null && depth > excerpt.maxDepth())) {
            throw new MismatchException("is nested more than " + MAX_DEPTH + " levels deep");
        }
    }

    void leave() {
        depth--;
    }

    void open(char bracket) {
        enter();
        raw(bracket);
    }

    /** @param label as {@link #label} gives it */
    void member(byte[] label) {
        if (excerpt != null && depth == 1) {
            skipping = !Arrays.equals(label, excerpt.label());
        }
        raw(label);
    }

    /** Each item is followed by {@link #comma}, and this takes the last one back. */
    void close(char bracket) {
        skipping &= depth > 1;
        size -= !skipping && bytes[size - 1] == ',' ? 1 : 0;
        raw(bracket);
        leave();
    }

    void comma() {
        spend(0);
        raw(',');
    }

    void raw(char ascii) {
        if (skips(1)) {
            return;
        }
        reserve(1);
        bytes[size++] = (byte) ascii;
    }

    void raw(byte[] json) {
        raw(json, 0, json.length);
    }

    private void raw(byte[] json, int start, int length) {
        if (skips(length)) {
            return;
        }
        reserve(length);
        System.arraycopy(json, start, bytes, size, length);
        size += length;
    }

    void raw(String json) {
        raw(json.getBytes(UTF_8));
    }

    /** A string, as JSON. */
    static byte[] quoted(String text) {
        return ('"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"').getBytes(UTF_8);
    }

    /** What comes before the value of a member. */
    static byte[] label(String name) {
        return (new String(quoted(name), UTF_8) + ':').getBytes(UTF_8);
    }

    void bool(boolean value) {
        raw(value ? TRUE : FALSE);
    }

    void number(long value) {
        if (skips(SCALAR_BYTES)) {
            return;
        }
        reserve(20);
        size = NumberOutput.outputLong(value, bytes, size);
    }

    void unsigned(long value) {
        raw(Long.toUnsignedString(value));
    }

    /** JSON has no word for what is not finite, so that is a string, which a column reads as the number. */
    void number(double value) {
        if (skips(SCALAR_BYTES)) {
            return;
        }
        // Most have a few decimals. With so few digits, those that give the double back are also its shortest.
        long millionths = Math.round(Math.abs(value) * MILLION);
        if (millionths >= 1000
                && millionths < 10L * MILLION * MILLION
                && millionths / (double) MILLION == Math.abs(value)) {
            if (value < 0) {
                raw('-');
            }
            number(millionths / MILLION);
            raw('.');
            digits((int) (millionths % MILLION), 6);
            while (bytes[size - 1] == '0' && bytes[size - 2] != '.') {
                size--;
            }
            return;
        }
        raw(Double.isFinite(value) ? NumberOutput.toString(value, true) : "\"" + value + "\"");
    }

    void number(float value) {
        if (skips(SCALAR_BYTES)) {
            return;
        }
        raw(Float.isFinite(value) ? NumberOutput.toString(value, true) : "\"" + value + "\"");
    }

    void string(byte[] text, int start, int length) {
        if (skips(6L * length + 2)) {
            requireUtf8(text, start, length);
            return;
        }
        reserve(length + 2L + Long.BYTES);
        // Eight bytes are copied and tested at once. What the last have beyond the string does not count.
        long special = start + length + Long.BYTES > text.length ? -1 : 0;
        for (int at = 0; at < length && special == 0; at += Long.BYTES) {
            long word = LittleEndian.readLong(text, start + at);
            LittleEndian.writeLong(bytes, size + 1 + at, word);
            special = (word
                            | (word - ' ' * EACH_BYTE)
                            | ((word ^ ('"' * EACH_BYTE)) - EACH_BYTE)
                            | ((word ^ ('\\' * EACH_BYTE)) - EACH_BYTE))
                    & (EACH_BYTE << 7);
            special &= -1L >>> (Byte.SIZE * Math.max(0, at + Long.BYTES - length));
        }
        if (special != 0) {
            escaped(text, start, length);
            return;
        }
        bytes[size] = '"';
        size += length + 2;
        bytes[size - 1] = '"';
    }

    private void escaped(byte[] text, int start, int length) {
        raw('"');
        int copied = start;
        boolean ascii = true;
        for (int at = start; at < start + length; at++) {
            byte next = text[at];
            if (next < 0) {
                ascii = false;
            } else if (next < ' ' || next == '"' || next == '\\') {
                raw(text, copied, at - copied);
                raw(
                        next == '\n'
                                ? "\\n"
                                : next < ' ' ? "\\u00" + HexFormat.of().toHexDigits(next) : "\\" + (char) next);
                copied = at + 1;
            }
        }
        if (!ascii) {
            requireUtf8(text, start, length);
        }
        raw(text, copied, start + length - copied);
        raw('"');
    }

    private static void requireUtf8(byte[] text, int start, int length) {
        if (!Utf8.isWellFormed(text, start, length)) {
            throw new MismatchException("is a string, and not UTF-8");
        }
    }

    void base64(byte[] data, int start, int length) {
        if (skips(2L * length + SCALAR_BYTES)) {
            return;
        }
        ByteBuffer text = Base64.getEncoder().encode(ByteBuffer.wrap(data, start, length));
        raw('"');
        raw(text.array(), 0, text.limit());
        raw('"');
    }

    void date(long epochDay) {
        if (skips(SCALAR_BYTES)) {
            return;
        }
        raw('"');
        day(epochDay);
        raw('"');
    }

    void time(long nanoOfDay) {
        if (nanoOfDay < 0 || nanoOfDay >= (long) SECONDS_PER_DAY * NANOS_PER_SECOND) {
            throw new MismatchException("is no time of day");
        }
        if (skips(SCALAR_BYTES)) {
            return;
        }
        raw('"');
        clock((int) (nanoOfDay / NANOS_PER_SECOND), (int) (nanoOfDay % NANOS_PER_SECOND));
        raw('"');
    }

    /** @param nanos from 0 up to a second */
    void timestamp(long epochSecond, int nanos, boolean utc) {
        if (epochSecond < -MAX_SECONDS || epochSecond > MAX_SECONDS) {
            throw new MismatchException("is a time beyond any calendar");
        }
        if (skips(SCALAR_BYTES)) {
            return;
        }
        raw('"');
        day(Math.floorDiv(epochSecond, SECONDS_PER_DAY));
        raw('T');
        clock(Math.floorMod(epochSecond, SECONDS_PER_DAY), nanos);
        if (utc) {
            raw('Z');
        }
        raw('"');
    }

    private void day(long epochDay) {
        LocalDate day = LocalDate.ofEpochDay(epochDay);
        if (day.getYear() < 0 || day.getYear() > 9999) {
            raw(day.toString());
            return;
        }
        digits(day.getYear(), 4);
        raw('-');
        digits(day.getMonthValue(), 2);
        raw('-');
        digits(day.getDayOfMonth(), 2);
    }

    private void clock(int second, int nanos) {
        digits(second / 3600, 2);
        raw(':');
        digits(second / 60 % 60, 2);
        raw(':');
        digits(second % 60, 2);
        if (nanos != 0) {
            raw('.');
            if (nanos % 1_000_000 == 0) {
                digits(nanos / 1_000_000, 3);
            } else if (nanos % 1000 == 0) {
                digits(nanos / 1000, 6);
            } else {
                digits(nanos, 9);
            }
        }
    }

    private void digits(int value, int count) {
        reserve(count);
        int rest = value;
        for (int at = size + count - 1; at >= size; at--) {
            bytes[at] = (byte) ('0' + rest % 10);
            rest /= 10;
        }
        size += count;
    }
}

package io.weir.lake.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * Headers that carry what a frame lacks. Any publisher may set those of a Kafka record, and one that is not well-formed
 * is an ordinary header.
 */
public final class ReservedHeaders {
    /** The producer's time, in milliseconds since 1970, or -1 if it gave none. */
    public static final String TIMESTAMP = "weir-timestamp";

    /** With an empty payload: the value is null, as a tombstone's is. */
    public static final String NULL_VALUE = "weir-null";

    /** The record's own headers, where a sorted map of text cannot hold them. */
    public static final String HEADER_LIST = "weir-headers";

    /** Which of its topic's schemas a bare payload has, from 1. Absent for the first. */
    public static final String SCHEMA = "weir-schema";

    public static final long ABSENT = Long.MIN_VALUE;

    private static final byte[] TIMESTAMP_NAME = TIMESTAMP.getBytes(UTF_8);
    private static final byte[] NULL_VALUE_NAME = NULL_VALUE.getBytes(UTF_8);
    private static final byte[] SCHEMA_NAME = SCHEMA.getBytes(UTF_8);
    private static final int MAX_DIGITS = 19;

    private ReservedHeaders() {}

    public static boolean isReserved(String name) {
        return name.equals(TIMESTAMP)
                || name.equals(NULL_VALUE)
                || name.equals(HEADER_LIST)
                || name.equals(SCHEMA)
                || name.equals(Blank.HEADER);
    }

    static boolean marksNull(byte[] headers, int start, int end) {
        return valueAt(headers, start, end, NULL_VALUE_NAME) >= 0;
    }

    static long timestampMillis(byte[] headers, int start, int end) {
        return number(headers, valueAt(headers, start, end, TIMESTAMP_NAME));
    }

    static long schema(byte[] headers, int start, int end) {
        long number = number(headers, valueAt(headers, start, end, SCHEMA_NAME));
        return number == ABSENT ? 1 : number;
    }

    private static long number(byte[] headers, int value) {
        int digits = value < 0 ? 0 : LittleEndian.readInt(headers, value - Integer.BYTES);
        if (digits == 2 && headers[value] == '-' && headers[value + 1] == '1') {
            return -1;
        }
        if (digits == 0 || digits > MAX_DIGITS) {
            return ABSENT;
        }
        long number = 0;
        for (int at = value; at < value + digits; at++) {
            int digit = headers[at] - '0';
            if (digit < 0 || digit > 9) {
                return ABSENT;
            }
            number = number * 10 + digit;
        }
        return number < 0 ? ABSENT : number;
    }

    /** Where the value of a header starts, or -1. */
    private static int valueAt(byte[] headers, int start, int end, byte[] name) {
        for (int at = start; at < end; ) {
            int nameStart = at + Integer.BYTES;
            int nameEnd = nameStart + LittleEndian.readInt(headers, at);
            if (Arrays.equals(headers, nameStart, nameEnd, name, 0, name.length)) {
                return nameEnd + Integer.BYTES;
            }
            at = nameEnd + Integer.BYTES + LittleEndian.readInt(headers, nameEnd);
        }
        return -1;
    }
}

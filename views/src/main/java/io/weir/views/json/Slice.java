package io.weir.views.json;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Bytes that lie elsewhere. One is reused for many values. */
public final class Slice {
    private static final byte[] EMPTY = {};

    private byte[] bytes = EMPTY;
    private int start;
    private int end;

    public Slice set(byte[] newBytes, int newStart, int newEnd) {
        // Storing a reference costs the collector more than comparing it.
        if (bytes != newBytes) {
            bytes = newBytes;
        }
        start = newStart;
        end = newEnd;
        return this;
    }

    public Slice set(String text) {
        byte[] encoded = text.getBytes(UTF_8);
        return set(encoded, 0, encoded.length);
    }

    /** Lets go of the array, which may hold a whole batch. */
    public void release() {
        set(EMPTY, 0, 0);
    }

    public byte[] bytes() {
        return bytes;
    }

    public int start() {
        return start;
    }

    public int end() {
        return end;
    }

    public int length() {
        return end - start;
    }

    /** Drops JSON's white space from both ends. */
    public Slice trim() {
        while (start < end && JsonScanner.isBlank(bytes[start])) {
            start++;
        }
        while (start < end && JsonScanner.isBlank(bytes[end - 1])) {
            end--;
        }
        return this;
    }

    /** Compares with a word of lower-case ASCII. */
    public boolean equalsIgnoreCase(String word) {
        if (length() != word.length()) {
            return false;
        }
        for (int index = 0; index < word.length(); index++) {
            int c = bytes[start + index];
            if ((c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c) != word.charAt(index)) {
                return false;
            }
        }
        return true;
    }

    public boolean isUtf8() {
        for (int at = start; at < end; ) {
            int length = bytes[at] >= 0 ? 1 : JsonScanner.sequenceLength(bytes, at, end);
            if (length == 0) {
                return false;
            }
            at += length;
        }
        return true;
    }

    /** The beginning, for a reason. */
    public String excerpt() {
        return MismatchException.excerpt(new String(bytes, start, Math.min(length(), 400), UTF_8));
    }

    @Override
    public String toString() {
        return new String(bytes, start, length(), UTF_8);
    }
}

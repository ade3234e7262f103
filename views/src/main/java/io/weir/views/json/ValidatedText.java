package io.weir.views.json;

import io.weir.lake.message.LittleEndian;

/** A little text that was valid in an earlier message, and so is valid again in the same place. At first it is none. */
abstract class ValidatedText {
    static final int MAX_BYTES = 2 * Long.BYTES;

    private long head = 1;
    private long headMask;
    private long tail;
    private long tailMask;
    private int length;

    final void remember(byte[] bytes, int start, int end) {
        length = end - start;
        int headBytes = Math.min(length, Long.BYTES);
        head = LittleEndian.readUpToLong(bytes, start, headBytes);
        headMask = LittleEndian.lowBytes(headBytes);
        tail = LittleEndian.readUpToLong(bytes, start + headBytes, length - headBytes);
        tailMask = LittleEndian.lowBytes(length - headBytes);
    }

    final boolean matches(byte[] bytes, int position, int limit) {
        return position <= bytes.length - MAX_BYTES
                && (((LittleEndian.readLong(bytes, position) & headMask) ^ head)
                                | ((LittleEndian.readLong(bytes, position + Long.BYTES) & tailMask) ^ tail))
                        == 0
                && length <= limit - position;
    }

    final int length() {
        return length;
    }
}

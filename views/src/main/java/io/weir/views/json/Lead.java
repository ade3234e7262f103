package io.weir.views.json;

import io.weir.lake.message.LittleEndian;
import org.jspecify.annotations.Nullable;

/**
 * The text that led to a member's value the last time, such as {@code ,"name":}, and the member that it named. The
 * messages of a topic mostly have the same names in the same order, and text that was valid then is valid again.
 */
final class Lead {
    private static final int MAX_BYTES = 2 * Long.BYTES;
    private static final int MAX_MEMBERS = 64;

    private final int ordinal;
    private long head = 1;
    private long headMask;
    private long tail;
    private long tailMask;
    private int length;
    private int nameOffset;
    private @Nullable Shape member;
    private @Nullable Lead next;

    /** One that matches nothing yet. */
    Lead(int ordinal) {
        this.ordinal = ordinal;
    }

    boolean matches(byte[] bytes, int position, int limit) {
        return position <= bytes.length - MAX_BYTES
                && (((LittleEndian.readLong(bytes, position) & headMask) ^ head)
                                | ((LittleEndian.readLong(bytes, position + Long.BYTES) & tailMask) ^ tail))
                        == 0
                && length <= limit - position;
    }

    /** Keeps text that has just been checked, unless it is too long. */
    void learn(byte[] bytes, int start, int nameStart, int end, @Nullable Shape named) {
        if (end - start > MAX_BYTES || start > bytes.length - MAX_BYTES) {
            return;
        }
        length = end - start;
        headMask = mask(length);
        tailMask = mask(length - Long.BYTES);
        head = LittleEndian.readLong(bytes, start) & headMask;
        tail = LittleEndian.readLong(bytes, start + Long.BYTES) & tailMask;
        nameOffset = nameStart - start;
        member = named;
    }

    private static long mask(int bytes) {
        return bytes <= 0 ? 0 : -1L >>> (Long.SIZE - Byte.SIZE * Math.min(Long.BYTES, bytes));
    }

    int length() {
        return length;
    }

    int nameOffset() {
        return nameOffset;
    }

    /** Null if the member is not wanted. */
    @Nullable
    Shape member() {
        return member;
    }

    /** That of the object's next member. Past the bound, one stands for all the rest. */
    Lead next() {
        if (next == null) {
            next = ordinal == MAX_MEMBERS ? this : new Lead(ordinal + 1);
        }
        return next;
    }
}

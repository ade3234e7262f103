package io.weir.views.json;

import org.jspecify.annotations.Nullable;

/**
 * The text that led to a member's value the last time, such as {@code ,"name":}, and the member that it named. It
 * serves messages that have no {@link Outline} in common, and objects in arrays.
 */
final class Lead extends KnownText {
    private static final int MAX_MEMBERS = 64;

    private final int ordinal;
    private int nameOffset;
    private @Nullable Shape member;
    private @Nullable Lead next;

    /** One that matches nothing yet. */
    Lead(int ordinal) {
        this.ordinal = ordinal;
    }

    /** Keeps text that has just been checked, unless it is too long. */
    void learn(byte[] bytes, int start, int nameStart, int end, @Nullable Shape named) {
        if (end - start <= MAX_BYTES) {
            remember(bytes, start, end);
            nameOffset = nameStart - start;
            member = named;
        }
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

package io.weir.views.json;

import org.jspecify.annotations.Nullable;

/**
 * The text that led to a member's value the last time, such as {@code ,"name":}, and the member that it named. It
 * serves messages that have no {@link ObjectTemplate} in common, and objects in arrays.
 */
final class MemberPrefix extends ValidatedText {
    private static final int MAX_MEMBERS = 64;

    private final int ordinal;
    private int nameOffset;
    private @Nullable CompiledProjection member;
    private @Nullable MemberPrefix next;

    /** One that matches nothing yet. */
    MemberPrefix(int ordinal) {
        this.ordinal = ordinal;
    }

    /** Keeps text that has just been checked, unless it is too long. */
    void learn(byte[] bytes, int start, int nameStart, int end, @Nullable CompiledProjection named) {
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
    CompiledProjection member() {
        return member;
    }

    /** That of the object's next member. Past the bound, one stands for all the rest. */
    MemberPrefix next() {
        if (next == null) {
            next = ordinal == MAX_MEMBERS ? this : new MemberPrefix(ordinal + 1);
        }
        return next;
    }
}

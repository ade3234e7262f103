package io.weir.sinks.delivery;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** The pending messages of one key, or a single message that has none. It is at one member or at none. */
final class KeyQueue {
    final @Nullable String key;

    /** What the member holds, or is to get again after a nack, in order of offset. */
    final Deque<DeliveryLease> out = new ArrayDeque<>(1);

    /** The rest, in order of offset. */
    final Deque<PendingMessage> waiting = new ArrayDeque<>(1);

    @Nullable
    GroupMember member;

    /** How many of {@link #out} wait to be sent again. */
    int nacked;

    /** Whether its first message timed out. It then goes out alone. */
    boolean timedOut;

    KeyQueue(@Nullable String key) {
        this.key = key;
    }
}

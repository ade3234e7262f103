package io.weir.api;

/** What became of one message. */
public sealed interface Verdict {
    /** It is durable, at its final place. */
    record Stored(int partition, long offset) implements Verdict {}

    /** It is durable and stored once: an earlier send arrived, and only its acknowledgement was lost. */
    record Duplicate() implements Verdict {}

    /**
     * It is not stored, and sending it again will not help.
     *
     * @param field such as {@code customer.id}; empty if the message as a whole is at fault
     */
    record Rejected(String field, String reason) implements Verdict {}
}

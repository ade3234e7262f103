package io.weir.api;

/**
 * Hears what became of many messages, each known by the tag that it was published with. It is called once for each, in
 * order and on the publisher's thread, except that a message too large to send is rejected at once on the caller's.
 */
public interface VerdictListener {
    void decided(long tag, Verdict verdict);

    /** The publisher gave up, and the message may or may not be stored. {@link Publisher#flush} throws the same. */
    default void failed(long tag, WeirException cause) {}
}

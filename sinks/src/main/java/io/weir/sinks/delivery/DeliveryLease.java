package io.weir.sinks.delivery;

/** One member's hold on a message. It lasts through nacks, each of which leads to a new delivery. */
final class DeliveryLease {
    final PendingMessage message;
    final KeyQueue queue;

    /** Of the latest delivery. */
    long id;

    /** In nanoseconds: when the time to answer began, or after a nack when the message is due again. */
    long time;

    boolean nacked;

    DeliveryLease(PendingMessage message, KeyQueue queue) {
        this.message = message;
        this.queue = queue;
    }
}

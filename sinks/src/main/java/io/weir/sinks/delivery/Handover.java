package io.weir.sinks.delivery;

/** A message's stay at one member. It lasts through nacks, each of which leads to a new delivery. */
final class Handover {
    final Pending message;
    final Lane lane;

    /** Of the latest delivery. */
    long id;

    /** In nanoseconds: when the time to answer began, or after a nack when the message is due again. */
    long time;

    boolean nacked;

    Handover(Pending message, Lane lane) {
        this.message = message;
        this.lane = lane;
    }
}

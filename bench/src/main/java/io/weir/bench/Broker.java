package io.weir.bench;

import java.io.IOException;
import java.util.function.Consumer;

/** A server under load, through its own Java client. Topics are known by their index. */
interface Broker extends AutoCloseable {
    /** Tells the {@link Acks} of the broker when the event is durable. */
    void send(int topic, byte[] key, byte[] payload, long sequence) throws IOException;

    /** Hands over each payload of the first topic that is sent after this has returned. */
    void subscribe(Consumer<byte[]> arrivals) throws IOException;

    /** Returns when all that was sent has its ack. */
    void flush() throws IOException;

    /** Returns when all that has its ack is in every output. */
    void awaitCommit() throws IOException;

    @Override
    void close() throws IOException;

    /** Hears only of events that were stored. */
    interface Acks {
        void stored(long sequence);
    }
}

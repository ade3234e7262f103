package io.weir.api;

import io.weir.api.v1.Delivery;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;

/**
 * A message, as a handler gets it.
 *
 * @param value the payload
 * @param delivery all that the server sent, such as a key that is not text
 */
public record Received<T>(T value, Delivery delivery) {
    /** As UTF-8 text. */
    public Optional<String> key() {
        return delivery.hasKey() ? Optional.of(delivery.getKey().toStringUtf8()) : Optional.empty();
    }

    public Map<String, String> headers() {
        return delivery.getHeadersMap();
    }

    public int partition() {
        return delivery.getPartition();
    }

    /** With the partition, identifies the message in its topic, and so shows a repeat. */
    public long offset() {
        return delivery.getOffset();
    }

    public Instant ingestedAt() {
        return Instant.EPOCH.plus(delivery.getIngestedAtMicros(), ChronoUnit.MICROS);
    }

    /** 1, plus the number of its deliveries that failed. */
    public int attempt() {
        return delivery.getAttempt();
    }
}

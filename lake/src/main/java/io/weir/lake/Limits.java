package io.weir.lake;

import java.io.Serializable;

/**
 * The bounds that the {@code limits} section of the configuration sets.
 *
 * @param messageBytes {@code message}: key, headers and payload together
 * @param requestBytes {@code request}: an HTTP body after decompression, or a gRPC batch
 * @param requestMessages {@code request_messages}
 * @param jsonDepth {@code json_depth}
 * @param topics {@code topics}
 * @param logBytes {@code log}: a topic's log that no manifest covers yet
 * @param producers {@code producers}: producer ids and idempotency keys that a topic remembers
 * @param segmentBytes {@code segment}: the size before compression at which a segment rolls
 */
public record Limits(
        int messageBytes,
        int requestBytes,
        int requestMessages,
        int jsonDepth,
        int topics,
        long logBytes,
        int producers,
        long segmentBytes)
        implements Serializable {
    public static final Limits DEFAULTS =
            new Limits(8 << 20, 64 << 20, 1_000_000, 256, 1000, 8L << 30, 1_000_000, 512L << 20);

    public String requestTooLarge() {
        return "the request has more than " + requestBytes + " bytes after decompression, which is limits.request";
    }
}

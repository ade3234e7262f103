package io.weir.lake.resend;

/**
 * A file of committed idempotency keys, sorted by their hashes, as a decision names it.
 *
 * @param newestMicros none of them was stored later
 */
public record KeyRun(String name, int keys, long newestMicros) {}

package io.weir.views.spec;

/**
 * When a view fails for a segment, and what follows. All of it can change in place.
 *
 * @param failOnError whether a message that does not convert fails the view, and is not merely rejected
 */
public record FailurePolicy(
        boolean required, boolean failOnError, int maxPartitions, long maxMemoryBytes, long maxTimeMillis) {
    public static final FailurePolicy DEFAULTS = new FailurePolicy(false, false, 1000, 256L << 20, 60_000);
}

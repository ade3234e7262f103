package io.weir.sinks.delivery;

/**
 * The memory that delivery may use in one JVM.
 *
 * @param tailBytes for the latest batches of all topics that have subscribers, and as much again for what fetches read from the lake
 * @param groupBytes for what one group has read and not had acknowledged
 * @param sharedBytes once all groups together hold this much, each reads only a little ahead; at twice as much, none
 *     reads the lake
 */
record DeliveryLimits(long tailBytes, long groupBytes, long sharedBytes) {
    static DeliveryLimits forHeap(long heapBytes) {
        long shared = Math.min(256L << 20, heapBytes / 8);
        return new DeliveryLimits(Math.min(32L << 20, heapBytes / 16), Math.min(64L << 20, shared), shared);
    }
}

package io.weir.sinks.delivery;

import io.grpc.Channel;
import io.weir.lake.Lake;
import io.weir.lake.task.Scheduler;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/** What all the groups of one JVM share. Its threads end when idle, so it needs no closing. */
final class DeliveryResources {
    private static final int LAKE_THREADS = 16;
    private static final long TIGHT_GROUP_BYTES = 1 << 20;

    private final Lake lake;
    private final Channel weir;
    private final DeliveryLimits bounds;
    private final TailCache tails;
    private final TailCache blocks;
    private final AtomicLong heldBytes = new AtomicLong();
    private final Executor turns =
            Scheduler.threads("weir-delivery", Runtime.getRuntime().availableProcessors());
    private final Executor reads = Scheduler.threads("weir-history", LAKE_THREADS);
    private final Executor saves = Scheduler.threads("weir-groups", LAKE_THREADS);

    DeliveryResources(Lake lake, Channel weir, DeliveryLimits bounds) {
        this.lake = lake;
        this.weir = weir;
        this.bounds = bounds;
        this.tails = new TailCache(bounds.tailBytes());
        this.blocks = new TailCache(bounds.tailBytes());
    }

    Lake lake() {
        return lake;
    }

    Channel weir() {
        return weir;
    }

    TailCache tails() {
        return tails;
    }

    /** What was last read from the lake for Kafka's consumers. */
    TailCache blocks() {
        return blocks;
    }

    /** For work that never blocks. */
    Executor turns() {
        return turns;
    }

    /** For reading messages from the lake. A group has one task here at most. */
    Executor reads() {
        return reads;
    }

    /** For loading and saving groups, which so never waits behind those that catch up. */
    Executor saves() {
        return saves;
    }

    /** Counts bytes that a group has taken or, if negative, let go. */
    void hold(long bytes) {
        heldBytes.addAndGet(bytes);
    }

    long heldBytes() {
        return heldBytes.get();
    }

    boolean isTight() {
        return heldBytes.get() >= bounds.sharedBytes();
    }

    boolean isFull() {
        return heldBytes.get() >= 2 * bounds.sharedBytes();
    }

    long groupBytes() {
        return isTight() ? Math.min(TIGHT_GROUP_BYTES, bounds.groupBytes()) : bounds.groupBytes();
    }
}

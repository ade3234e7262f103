package io.weir.lake.owner;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.task.Scheduler;
import java.time.Duration;
import java.time.InstantSource;
import java.util.function.Consumer;

/**
 * What the owners of one task's topics share.
 *
 * @param run the job's number, from {@link Runs#join}
 * @param scheduler for short reads of the lake
 * @param readBacks for reads that may wait for memory
 * @param wake called when an owner has something for {@link TopicOwner#poll}. It must not block
 */
public record OwnerContext(
        Lake lake,
        long run,
        NodeAddress door,
        Limits limits,
        Duration resendWindow,
        InstantSource clock,
        Scheduler scheduler,
        Scheduler readBacks,
        TaskLog log,
        Consumer<String> wake) {
    private static final int READS_AT_ONCE = 8;

    /** However many topics there are, they take few of the scheduler's threads. */
    public OwnerContext(
            Lake lake,
            long run,
            NodeAddress door,
            Limits limits,
            Duration resendWindow,
            InstantSource clock,
            Scheduler scheduler,
            Consumer<String> wake) {
        this(
                lake,
                run,
                door,
                limits,
                resendWindow,
                clock,
                scheduler.atMost(READS_AT_ONCE),
                scheduler.atMost(READS_AT_ONCE),
                new TaskLog(lake, clock, scheduler),
                wake);
    }
}

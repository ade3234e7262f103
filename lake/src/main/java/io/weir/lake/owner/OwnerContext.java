package io.weir.lake.owner;

import io.weir.lake.Lake;
import io.weir.lake.Limits;
import io.weir.lake.run.NodeAddress;
import io.weir.lake.task.Scheduler;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/**
 * What the owners of one task's topics share.
 *
 * @param run the job's number, from {@link Runs#join}
 * @param tailBytes permits for log entries that are kept in memory until the job takes them
 * @param wake called when an owner has something for {@link TopicOwner#poll}. It must not block
 * @param readBacks a permit for each topic that holds a few megabytes read back from its log
 */
public record OwnerContext(
        Lake lake,
        long run,
        NodeAddress door,
        Limits limits,
        Duration resendWindow,
        InstantSource clock,
        Scheduler scheduler,
        Semaphore tailBytes,
        Consumer<String> wake,
        Semaphore readBacks) {}

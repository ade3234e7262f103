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
        Consumer<String> wake) {}

package io.weir.server.kafka.group;

import io.weir.lake.group.CoordinatorClaim;
import io.weir.lake.group.GroupStore;
import io.weir.lake.group.KafkaGroupState;
import io.weir.lake.log.FencedException;
import io.weir.lake.memory.MemoryPool;
import io.weir.lake.topic.TopicCache;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;

/**
 * What the groups of one coordinator share, from its claim until another's.
 *
 * @param clock milliseconds that never go back
 */
record CoordinatorTerm(
        CoordinatorClaim claim,
        GroupStore<KafkaGroupState> store,
        TopicCache topics,
        MemoryPool memory,
        Executor threads,
        LongSupplier clock,
        Runnable onReplaced) {
    /** When this returns, the lake has the later state, and any coordinator after this one will read it. */
    void save(KafkaGroupState before, KafkaGroupState after) throws IOException {
        boolean empty = after.topics().isEmpty() && after.membership().members().isEmpty();
        if (empty && !before.topics().isEmpty()) {
            store.drop(claim.epoch(), after.name());
        } else if (empty && !before.membership().members().isEmpty()) {
            store.discard(claim.epoch(), after.name());
        } else if (!empty && !after.equals(before)) {
            store.save(claim.epoch(), after);
        }
        try {
            claim.check();
        } catch (FencedException e) {
            onReplaced.run();
            throw new IOException("another front door coordinates the groups now", e);
        }
    }
}

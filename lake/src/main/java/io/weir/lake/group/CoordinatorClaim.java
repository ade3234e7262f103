package io.weir.lake.group;

import io.weir.lake.chain.Chain;
import io.weir.lake.layout.Layout;
import io.weir.lake.log.FencedException;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.UUID;

/**
 * Makes a front door the coordinator of Kafka's groups. A coordinator reads groups only after its claim, and looks for a
 * later claim before it answers with what it has read or saved. So one of two always sees the other's write.
 */
public final class CoordinatorClaim {
    private final Chain<Holder> chain;
    private final long epoch;

    public CoordinatorClaim(Store store) throws IOException {
        Holder holder = new Holder(UUID.randomUUID().toString());
        chain = new Chain<>(store, Layout.KAFKA + "/coordinators", Holder.class);
        long number;
        do {
            number = chain.lastNumber() + 1;
        } while (!chain.create(number, holder));
        epoch = number;
    }

    public long epoch() {
        return epoch;
    }

    /** Throws {@link FencedException} if another has claimed since. */
    public void check() throws IOException {
        if (chain.has(epoch + 1)) {
            throw new FencedException(chain.path(epoch + 1));
        }
    }

    record Holder(String id) {}
}

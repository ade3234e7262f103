package io.weir.lake.run;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.Optional;

/**
 * The gRPC address of one JVM's front door, as the lake publishes it to the others.
 *
 * @param id random, so that a call is refused by any other process that has come to have the address
 */
public record NodeAddress(String id, String host, int port) {
    private static final String ENTRANCE = Layout.PRIVATE + "/entrance.json";

    /** A door of the running job, for asking about a topic that has no owner yet. */
    public static Optional<NodeAddress> entrance(Store store) throws IOException {
        return JsonRecords.read(store, ENTRANCE, NodeAddress.class);
    }

    public void saveAsEntrance(Store store) throws IOException {
        store.put(ENTRANCE, JsonRecords.encode(this));
    }
}

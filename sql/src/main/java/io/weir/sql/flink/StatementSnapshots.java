package io.weir.sql.flink;

import io.weir.lake.Lake;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Lets the scans of one statement see a topic at one moment. Flink does not say which scans belong together, but it makes all
 * the tables of a statement before it plans the first.
 */
final class StatementSnapshots {
    private final Store store;
    private final Map<Key, Shared> taken = new HashMap<>();

    StatementSnapshots(Store store) {
        this.store = store;
    }

    /** For a table of a statement that is being checked. No earlier snapshot will do for it. */
    synchronized Ticket ticket() {
        taken.clear();
        return new Ticket();
    }

    private synchronized TopicSnapshot take(Ticket ticket, Key key) throws IOException {
        Shared shared = taken.get(key);
        // One who comes again is a table of the Table API that is run again.
        if (shared == null || !shared.users().add(ticket)) {
            shared = new Shared(
                    TopicSnapshot.of(new Lake(store), key.topic(), key.withLog()), new HashSet<>(Set.of(ticket)));
            taken.put(key, shared);
        }
        return shared.snapshot();
    }

    /** One scan's claim. */
    final class Ticket {
        TopicSnapshot snapshot(String topic, boolean withLog) throws IOException {
            return take(this, new Key(topic, withLog));
        }

        Store store() {
            return store;
        }
    }

    private record Key(String topic, boolean withLog) {}

    private record Shared(TopicSnapshot snapshot, Set<Ticket> users) {}
}

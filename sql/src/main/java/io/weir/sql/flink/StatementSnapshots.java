package io.weir.sql.flink;

import static java.util.Objects.requireNonNull;

import io.weir.lake.Lake;
import io.weir.lake.store.Store;
import io.weir.lake.task.Pause;
import io.weir.sql.table.LakeTable;
import io.weir.views.unique.UniqueTable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lets the scans of one statement see a topic at one moment. Flink does not say which scans belong together, but it makes all
 * the tables of a statement before it plans the first.
 */
final class StatementSnapshots {
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final long LOOK_AGAIN_MILLIS = 50;

    private final Store store;
    private final Set<LakeTable> awaited = new HashSet<>();
    private final Map<Key, Shared> taken = new HashMap<>();

    StatementSnapshots(Store store) {
        this.store = store;
    }

    /**
     * For a table of a statement that is being checked. No earlier snapshot will do for it.
     *
     * @param keyed a table that is much cheaper to read once the job has compared its latest rows
     */
    synchronized Ticket ticket(@Nullable LakeTable keyed) {
        if (!taken.isEmpty()) {
            awaited.clear();
        }
        taken.clear();
        Optional.ofNullable(keyed).ifPresent(awaited::add);
        return new Ticket();
    }

    private synchronized TopicSnapshot take(Ticket ticket, Key key) throws IOException {
        Shared shared = taken.get(key);
        // One who comes again is a table of the Table API that is run again.
        if (shared == null || !shared.users().add(ticket)) {
            shared = new Shared(await(key), new HashSet<>(Set.of(ticket)));
            taken.put(key, shared);
        }
        return shared.snapshot();
    }

    private TopicSnapshot await(Key key) throws IOException {
        Lake lake = new Lake(store);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            TopicSnapshot snapshot = TopicSnapshot.of(lake, key.topic(), key.withLog());
            if (key.withLog()
                    || System.nanoTime() - deadline > 0
                    || awaited.stream()
                            .filter(table -> table.topic().equals(key.topic()))
                            .allMatch(table -> UniqueTable.isCurrent(
                                    snapshot.inventory().totals(), requireNonNull(table.view()), table.version()))) {
                return snapshot;
            }
            Pause.millis(LOOK_AGAIN_MILLIS);
        }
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

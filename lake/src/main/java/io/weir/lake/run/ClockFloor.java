package io.weir.lake.run;

import io.weir.lake.chain.JsonRecords;
import io.weir.lake.layout.Layout;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A time before which no topic that is claimed from now on gives an ingest time, however slow its owner's clock is. It lets an
 * idle topic say how far it is complete, with one small write for all the topics of a JVM.
 *
 * <p>Each floor is a new file and the highest counts, since a file that was overwritten could be lowered by a late write.
 */
public final class ClockFloor {
    private static final String FOLDER = Layout.PRIVATE + "/clock";
    private static final Pattern NAME = Pattern.compile("00\\d{18}\\.json");

    /** A folder's listing can miss both a file that comes and one that goes meanwhile. */
    private static final int KEPT = 2;

    private final Store store;
    private final Deque<Long> stored = new ArrayDeque<>();

    public ClockFloor(Store store) {
        this.store = store;
    }

    /** In microseconds, or 0. */
    public long read() throws IOException {
        return list().stream().reduce(0L, Math::max);
    }

    /** Returns a floor that is durable. It writes {@code now} only if the last one is below {@code wanted}. */
    public synchronized long raise(long wanted, long now) throws IOException {
        if (stored.isEmpty()) {
            stored.addAll(list());
        }
        if (stored.isEmpty() || stored.getLast() < wanted) {
            store.create(path(now), JsonRecords.encode(new Mark(now)));
            stored.add(now);
        }
        while (stored.size() > KEPT) {
            store.delete(path(stored.remove()));
        }
        return stored.getLast();
    }

    private List<Long> list() throws IOException {
        return store.list(FOLDER).stream()
                .map(Store.Entry::name)
                .filter(NAME.asMatchPredicate())
                .map(name -> Long.parseLong(name.replace(".json", "")))
                .toList();
    }

    private static String path(long micros) {
        return FOLDER + "/" + Layout.padded(micros) + ".json";
    }

    record Mark(long timeMicros) {}
}

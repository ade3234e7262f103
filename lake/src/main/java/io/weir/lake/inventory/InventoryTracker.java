package io.weir.lake.inventory;

import io.weir.lake.chain.Chain;
import io.weir.lake.error.CorruptLakeException;
import io.weir.lake.manifest.Manifest;
import io.weir.lake.store.Store;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.util.Optional;

/** Keeps a topic's {@link Inventory} up to date, from the latest summary and the manifests after it. Safe for many threads. */
public final class InventoryTracker {
    private static final int COMMITS_PER_STEP = 512;
    /** A file takes about a quarter of this. Only a long history that no job has summarised yet comes near the limit. */
    private static final int HEAP_BYTES_PER_FILE = 2400;

    private final Store store;
    private final String topic;
    private final Chain<Manifest> manifests;
    /** Soft, so that many topics' give way before the heap runs out. */
    private volatile Reference<Inventory> known = new SoftReference<>(null);

    public InventoryTracker(Store store, String topic) {
        this.store = store;
        this.topic = topic;
        this.manifests = Manifest.chain(store, topic);
    }

    /** As far as it has read. This never waits. */
    public Optional<Inventory> known() {
        return Optional.ofNullable(known.get());
    }

    /** {@link Inventory#earliest}, as far as it has read. */
    public long earliestKnown(int partition) {
        return known().map(inventory -> inventory.earliest(partition)).orElse(0L);
    }

    /** As of a commit whose manifest is written, or a later one. */
    public Inventory atLeast(long commit) throws IOException {
        Inventory held = known.get();
        return held != null && held.commit() >= commit ? held : reach(commit);
    }

    public Inventory latest() throws IOException {
        return reach(0);
    }

    /** The search for the last manifest may end at one that is lost, and the inventory must not then seem to be current. */
    private synchronized Inventory reach(long written) throws IOException {
        long floor = -1;
        while (true) {
            try {
                return advance(Math.max(written, manifests.lastNumber()));
            } catch (CorruptLakeException e) {
                // History may have been deleted meanwhile.
                long now = manifests.floor();
                if (now == floor || now == 0) {
                    throw e;
                }
                floor = now;
            }
        }
    }

    private Inventory advance(long last) throws IOException {
        Inventory inventory = known.get();
        if (inventory != null && inventory.commit() >= last) {
            return inventory;
        }
        long summary = last == 0 ? 0 : manifests.read(last).summaryCommit();
        if (inventory == null || inventory.summary() < summary) {
            inventory = InventoryBuilder.from(store, topic, summary).build();
        }
        do {
            inventory = fold(new InventoryBuilder(inventory), Math.min(last, inventory.commit() + COMMITS_PER_STEP));
            Inventory before = known.get();
            if (before == null || before.commit() <= inventory.commit()) {
                known = new SoftReference<>(inventory);
            }
        } while (inventory.commit() < last);
        return inventory;
    }

    /** As of exactly this commit, which must be above the floor. */
    public Inventory at(long commit) throws IOException {
        long floor = manifests.floor();
        long summary = commit == 0 ? 0 : manifests.read(commit).summaryCommit();
        return fold(InventoryBuilder.from(store, topic, floor == 0 ? summary : Math.max(summary, floor + 1)), commit);
    }

    private Inventory fold(InventoryBuilder builder, long last) throws IOException {
        for (long next = builder.totals().commit() + 1; next <= last; ) {
            if (builder.changedFiles() > Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_FILE) {
                throw new IOException(
                        "topic " + topic + " has more files since its last summary than this heap can hold;"
                                + " a running job summarises them");
            }
            for (Manifest manifest : manifests.readSome(next, last)) {
                if (manifest.commit() != next) {
                    throw new CorruptLakeException(manifests.path(next), "calls itself commit " + manifest.commit());
                }
                builder.include(manifest);
                next++;
            }
        }
        return builder.build();
    }
}
